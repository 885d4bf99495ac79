# The groups src_embed, tgt_embed, key_dim, value_dim and heads set the keys of those names.
# key_dim and value_dim are per head.
encoder_layers: ${scale.layers}
decoder_layers: ${scale.layers}
feed_forward: ${scale.feed_forward}  # hidden size, the same for every width
norm: pre  # or post
dropout: ${scale.dropout}  # on each sub-layer's output
embed_dropout: ${.dropout}  # on embeddings plus positions
tie: output  # none; output shares the target embedding with the output layer; all adds the source
init: plain  # or quick, with which short runs get further
positions: sinusoidal  # or learned
max_positions: ${train.seq_len}  # with a learned vector of their own; later ones share one more

# The encoder's self-attention, the decoder's, and cross-attention. null takes the common value.
encoder_heads: null
encoder_key_dim: null
encoder_value_dim: null
decoder_heads: null
decoder_key_dim: null
decoder_value_dim: null
cross_heads: null
cross_key_dim: null
cross_value_dim: null
