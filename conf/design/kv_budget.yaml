# @package _global_
# Splits of a fixed d_k + d_v, which all have the same number of parameters.
levels:
  kv_sum: ${times:${levels.key_dim.high},2}

design:
  replicates: 3
  points:
    - {key_dim: '${times:${levels.kv_sum},1/2}', value_dim: '${times:${levels.kv_sum},1/2}'}
    - {key_dim: '${times:${levels.kv_sum},1/8}', value_dim: '${times:${levels.kv_sum},7/8}'}
    - {key_dim: '${times:${levels.kv_sum},1/4}', value_dim: '${times:${levels.kv_sum},3/4}'}
    - {key_dim: '${times:${levels.kv_sum},3/4}', value_dim: '${times:${levels.kv_sum},1/4}'}
    - {key_dim: '${times:${levels.kv_sum},7/8}', value_dim: '${times:${levels.kv_sum},1/8}'}
