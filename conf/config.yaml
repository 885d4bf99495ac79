defaults:
  - _self_
  - optim: default
  - scale: laptop
  - src_embed: high
  - tgt_embed: high
  - key_dim: high
  - value_dim: high
  - heads: high
  - seq_len: high
  - model: default
  - trainer: default
  - logger: wandb
  - study: default
  - data: demo
  - design: none
  - hydra: default
  - experiment: null
  - override hydra/sweeper: design
  - override hydra/launcher: pool
  - override hydra/job_logging: stdout

pair: en-tr  # source-target
seed: 1  # numbers a replicate; with the run's settings it fixes weights, batch order and dropout

train:
  epochs: ${scale.epochs}
  epochs_of: corpus  # whole, so that all runs make equal updates; or kept, the pairs within seq_len
  epoch_steps: null  # updates in an epoch; a sweep sets it where a factor changes the corpus
  steps: null  # a number of updates, which then replaces epochs as the budget
  flops: null  # or a number of floating-point operations, such as 1e12
  extend: 1  # multiplies the budget, and goes on from a shorter run of the study
  params: null  # a number of parameters, which model.<params_by> is sized to reach
  params_by: feed_forward
  seeding: weights  # the settings that draw the random numbers; or settings, those of scoring too
  batch_tokens: ${scale.batch_tokens}  # of one update, over all ranks: pairs × their longer side
  label_smoothing: ${scale.label_smoothing}
  average: 1  # the final weights are the mean of this many last checkpoints
  average_every: null  # updates between those; null takes them at the validations
  patience: null  # stop after this many validations in a row without a better eval.best_by

eval:
  times: ${scale.validations}  # validations in a run, evenly spaced, the last at its end
  best_by: chrf  # or bleu, valid_acc, valid_loss, and for trees f1: picks best.pt and the best_ columns
  train_sample: ${scale.train_sample}  # training pairs on which train_acc is measured
  short_len: ${levels.seq_len.low}  # their most tokens, so that every run has trained on them
  samples: 8  # validation sentences in samples.json and W&B
  metrics: []  # beside BLEU and chrF, such as [ter,chrf++]
  heads: false  # true adds attention entropy, used ranks and the prunable share as responses

decoding:
  beam: ${scale.beam}  # 1 is greedy search
  length_penalty: 0.6  # α in log P / ((5 + length) / 6)^α
  max_ratio: ${scale.max_ratio}  # a translation has at most max_ratio × source + max_extra tokens
  max_extra: ${scale.max_extra}
  batch_tokens: 8192  # source tokens × beam in a batch; changes speed and memory alone
  trees: false  # data=treebank turns it on: every output is a tree over exactly the input's words
