# @package _global_
# The study's 150 epochs at GPU size. Its own levels are not public: these are our choice.
levels:
  src_embed: {low: 256, high: 512}
  tgt_embed: {low: 256, high: 512}
  key_dim: {low: 32, high: 64}
  value_dim: {low: 32, high: 64}
  heads: {low: 4, high: 8}
  seq_len: {low: 32, high: 128}

scale:
  name: paper
  optim: adam
  layers: 6
  feed_forward: 2048
  dropout: 0.1
  label_smoothing: 0.1
  vocab_size: 8000
  demo_size: 100000
  epochs: 150
  batch_tokens: 8192
  lr: {adam: 0.0005, muon: 0.001}
  mup_base: {width: 256, key_dim: 32, value_dim: 32, heads: 4, feed_forward: 2048}
  embed_lr_scale: 1.0
  weight_decay: 0.0
  schedule: inverse_sqrt
  warmup_steps: 4000
  warmup_limit: 0.25
  validations: 30
  train_sample: 2000
  beam: 4
  max_ratio: 1.0
  max_extra: 50
