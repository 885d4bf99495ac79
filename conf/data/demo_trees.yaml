# @package _global_
# Generated trees. Needs no network.
defaults: [treebank, _self_]

levels:
  seq_len: {low: 32, high: 96}

data:
  name: demo_trees
  size: ${scale.demo_size}
  test_size: 500
