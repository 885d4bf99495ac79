"""Token ids that mean the same in every vocabulary, and in every vocabulary of brackets."""

PAD = 0
BOS = 1
EOS = 2

# In a tree's sequence alone: the placeholder of a word. After it, each label has its opening
# bracket at an even id, and its closing bracket at the next.
WORD = 3
DEEPEST = 200
"""The most constituents that may stand one inside the other."""
