# @package _global_
# How "Attention Is All You Need" trains its base model. What is not set here is as in paper.
defaults: [paper, _self_]

levels:
  seq_len: {low: 32, high: 176}

scale:
  name: original
  vocab_size: 37000
  batch_tokens: 25000
  lr: {adam: 6.98771e-4}  # (512 × 4,000 warm-up steps)^-0.5
  mup_base: null
  validations: 20
  accumulate: 8  # the paper's 8 GPUs, one after the other

optim:
  lr_width: 512
  clip: null

train:
  steps: 100000
  average: 5
  average_every: 1500  # the paper's 10 minutes, at its 0.4 s an update
