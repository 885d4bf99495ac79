# @package _global_
# A few updates a run: it tries the machinery, and its scores mean nothing.
levels:
  src_embed: {low: 16, high: 32}
  tgt_embed: {low: 16, high: 32}
  key_dim: {low: 4, high: 8}
  value_dim: {low: 4, high: 8}
  heads: {low: 1, high: 2}
  seq_len: {low: 12, high: 32}

scale:
  name: smoke
  optim: adam
  cpu_bf16: false  # These models are too small to gain.
  layers: 1
  feed_forward: 32
  dropout: 0.1
  label_smoothing: 0.1
  vocab_size: 500
  demo_size: 400
  demo_held_out: 100
  epochs: 1
  batch_tokens: 512
  lr: {adam: 0.01, muon: 0.01}
  mup_base: {width: 16, key_dim: 4, value_dim: 4, heads: 1, feed_forward: 32}
  embed_lr_scale: 1.0
  weight_decay: 0.0
  schedule: linear
  warmup_steps: null
  validations: 2
  train_sample: 50
  beam: 1
  max_ratio: 1.0
  max_extra: 2
