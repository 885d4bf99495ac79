# @package _global_
# Parse into trees, from Penn Treebank brackets. See docs/parsing.md.
# data=treebank data.train=PATH [data.valid=PATH data.test=PATH]
defaults:
  - base@data
  - _self_

pair: en-ptb  # the sentences' language, and a name for the trees' format

levels:
  seq_len: {low: 64, high: 192}  # a tree has about 2.5 tokens a word

data:
  name: treebank
  joint_vocab: false
  clean: {nfkc: none, quotes: none, identical: false, ratio: null, max_tokens: null}

model: {tie: output, guide: true}
eval: {best_by: f1}
decoding: {trees: true, length_penalty: 0.3, max_ratio: 4.0, max_extra: 20}
study: {response: f1, margin: {f1: 1.0, recall: 1.0, precision: 1.0}}
