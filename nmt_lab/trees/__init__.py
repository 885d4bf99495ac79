"""Constituency trees: Penn Treebank brackets, sequences and EVALB's counts. No torch."""
