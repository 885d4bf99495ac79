"""Verdicts on five published claims, from a table of runs. docs/claims.md states the rules."""
