"""Sentences, tables and plots for designs beyond two levels."""
