# @package _global_
# How "Attention Is All You Need" trains its big model.
defaults: [original, _self_]

scale:
  name: original_big

train:
  steps: 300000
  average: 20
  average_every: 600  # the paper's 10 minutes, at its 1 s an update
