# @package _global_
# The parser of "Attention Is All You Need", for those who hold the Wall Street Journal treebank.
# Depth, width and search are the paper's. The rest is its base model's, or our choice.
defaults:
  - override /data: treebank
  - override /model: base
  - override /scale: original

levels:
  src_embed: {low: 512, high: 1024}
  tgt_embed: {low: 512, high: 1024}
  key_dim: {low: 64, high: 128}  # the width over 8 heads
  value_dim: {low: 64, high: 128}
  seq_len: {low: 64, high: 400}

scale: {layers: 4, vocab_size: 16000, beam: 21}
model: {guide: false}
train: {steps: 20000}  # The 100,000 of translation would be many hundreds of epochs.
decoding: {length_penalty: 0.3, max_ratio: 1.0, max_extra: 300}
