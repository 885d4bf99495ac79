# @package _global_
# English, French and German to Turkish, on so little text that the larger models overfit.
defaults:
  - override /data: tatoeba
  - override /design: frac16

hydra:
  sweeper:
    params:
      pair: en-tr,fr-tr,de-tr

study: {sections: [claims]}
design: {replicates: 2}
data: {max_train: 6000}
scale:
  epochs: 8
  lr: {muon: 0.014}
