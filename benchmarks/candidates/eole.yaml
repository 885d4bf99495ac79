# python -m benchmarks.tune eole benchmarks/candidates/eole.yaml --corpus DIR
# Eole's recipe in recipes.yaml, and neighbours from which to tune further.
# Cosine is its one schedule that both warms up and ends at zero. Its other optimisers are SGD,
# Adagrad, Adadelta, Adafactor and forms of Adam. Its "uniform" initialisation also draws the
# layer norms' gains around zero.
- &best
  steps: 1650
  batch_tokens: 768
  optim: adamw
  weight_decay: 0.1
  learning_rate: 4e-3
  adam_beta2: 0.98
  decay_method: cosine
  warmup_steps: 450
  param_init_method: normal
  param_init: 0.05
  max_grad_norm: 1
- {<<: *best, steps: 1400}
- {<<: *best, steps: 2100, batch_tokens: 512, learning_rate: 3e-3, warmup_steps: 600}
- {<<: *best, steps: 1300, batch_tokens: 1024, learning_rate: 5e-3, warmup_steps: 350}
