# @package _global_
# The base model of "Attention Is All You Need". Its numbers are the high levels, so that
# key_dim=low and designs work as with any scale.
defaults:
  - default@model
  - _self_

levels:
  src_embed: {low: 256, high: 512}
  tgt_embed: {low: 256, high: 512}
  key_dim: {low: 32, high: 64}
  value_dim: {low: 32, high: 64}
  heads: {low: 4, high: 8}

scale:
  layers: 6
  feed_forward: 2048
  dropout: 0.1
  joint_vocab: true
  laptop_lr: {adam: 0.004, muon: 0.007}  # that scale's own rates are for µP and pre-norm

optim:
  iterations: 5

model:
  norm: post
  tie: all
  init: plain
  mup_base: null
