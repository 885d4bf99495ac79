# @package _global_
# base at an eighth of its width and half its depth, so that Table 3's rows run on a laptop.
defaults: [base, _self_]

levels:
  src_embed: {low: 32, high: 64}
  tgt_embed: {low: 32, high: 64}
  key_dim: {low: 4, high: 8}
  value_dim: {low: 4, high: 8}

scale:
  layers: 3
  feed_forward: 256
