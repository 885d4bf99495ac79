# @package _global_
# The big model of "Attention Is All You Need", English to German. See docs/recipe.md.
defaults:
  - wmt14_base
  - override /model: big
  - override /scale: original_big
