# @package _global_
# The base model of "Attention Is All You Need", English to German. See docs/recipe.md.
defaults:
  - override /data: wmt14
  - override /model: base
  - override /scale: original

data:
  vocab_size: ${scale.vocab_size}

study:
  response: bleu
