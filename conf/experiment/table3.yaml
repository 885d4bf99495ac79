# @package _global_
# The variations of the base model in Table 3 of "Attention Is All You Need".
defaults:
  - wmt14_base
  - override /design: table3
  - _self_

train:
  average: 1  # as in that table
