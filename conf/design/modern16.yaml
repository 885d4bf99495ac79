# @package _global_
# Six choices of today's Transformers in 16 runs, each against the original's.
model:
  # Latent keys can rotate only a part of d_k, so every rotary run takes the same half.
  rotary_dim: ${times:${model.key_dim},1/2}

design:
  runs: 16
  factors:
    model.kv_heads: [null, 1]
    model.kv_latent: [null, '${times:${model.tgt_embed},1/2}']
    model.positions: [sinusoidal, rotary]
    model.qk_norm: [false, true]
    model.norm_kind: [layer, rms]
    model.activation: [relu, swiglu]
