# @package _global_
# The big model of "Attention Is All You Need".
defaults: [base, _self_]

levels:
  src_embed: {low: 512, high: 1024}
  tgt_embed: {low: 512, high: 1024}
  heads: {low: 8, high: 16}

scale:
  feed_forward: 4096
  dropout: 0.3
