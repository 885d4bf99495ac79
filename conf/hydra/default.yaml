# @package hydra
# One run takes the same path as many, so -m may be left out.
mode: MULTIRUN
output_subdir: null  # a run writes its own config.json
job:
  name: nmt_lab
  chdir: false
sweeper:
  app:
    _target_: nmt_lab.app.Translation
