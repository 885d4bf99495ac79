# @package _global_
# How to split a fixed d_k + d_v. To ask that of another experiment, add design=kv_budget to it.
defaults:
  - override /design: kv_budget
