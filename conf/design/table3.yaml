# The rows of Table 3 of "Attention Is All You Need". Sizes are multiples of the first row's,
# so model=base gives the paper's own, and a smaller model gives them in proportion.
points:
  - {}
  # A: heads, at the same size
  - heads: ${times:${model.heads},1/8}
    key_dim: ${times:${model.key_dim},8}
    value_dim: ${times:${model.value_dim},8}
  - heads: ${times:${model.heads},1/2}
    key_dim: ${times:${model.key_dim},2}
    value_dim: ${times:${model.value_dim},2}
  - heads: ${times:${model.heads},2}
    key_dim: ${times:${model.key_dim},1/2}
    value_dim: ${times:${model.value_dim},1/2}
  - heads: ${times:${model.heads},4}
    key_dim: ${times:${model.key_dim},1/4}
    value_dim: ${times:${model.value_dim},1/4}
  # B: smaller keys
  - key_dim: ${times:${model.key_dim},1/4}
  - key_dim: ${times:${model.key_dim},1/2}
  # C: size
  - model.encoder_layers: ${times:${model.encoder_layers},1/3}
    model.decoder_layers: ${times:${model.decoder_layers},1/3}
  - model.encoder_layers: ${times:${model.encoder_layers},2/3}
    model.decoder_layers: ${times:${model.decoder_layers},2/3}
  - model.encoder_layers: ${times:${model.encoder_layers},4/3}
    model.decoder_layers: ${times:${model.decoder_layers},4/3}
  - src_embed: ${times:${model.src_embed},1/2}
    tgt_embed: ${times:${model.tgt_embed},1/2}
    key_dim: ${times:${model.key_dim},1/2}
    value_dim: ${times:${model.value_dim},1/2}
  - src_embed: ${times:${model.src_embed},2}
    tgt_embed: ${times:${model.tgt_embed},2}
    key_dim: ${times:${model.key_dim},2}
    value_dim: ${times:${model.value_dim},2}
  - model.feed_forward: ${times:${model.feed_forward},1/2}
  - model.feed_forward: ${times:${model.feed_forward},2}
  # D: regularisation
  - model.dropout: 0.0
  - model.dropout: 0.2
  - train.label_smoothing: 0.0
  - train.label_smoothing: 0.2
  # E
  - model.positions: learned
  # big
  - src_embed: ${times:${model.src_embed},2}
    tgt_embed: ${times:${model.tgt_embed},2}
    heads: ${times:${model.heads},2}
    model.feed_forward: ${times:${model.feed_forward},2}
    model.dropout: 0.3
    train: ${budget_times:3}
