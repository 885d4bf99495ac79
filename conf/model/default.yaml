# The groups src_embed, tgt_embed, key_dim, value_dim and heads set the keys of those names.
# key_dim and value_dim are per head.
encoder_layers: ${scale.layers}
decoder_layers: ${scale.layers}
feed_forward: ${scale.feed_forward}  # hidden size, the same for every width
activation: relu  # or gelu, or swiglu with two thirds of that size, for equal parameters
norm: pre  # or post
norm_kind: layer  # or rms
dropout: ${scale.dropout}  # on each sub-layer's output
embed_dropout: ${.dropout}  # on embeddings plus positions
tie: output  # none; output shares the target embedding with the output layer; all adds the source
init: quick  # with which short runs get further; or plain
# The sizes at which optim.lr applies as it stands; null switches µP's rules off. They are the
# scale's low levels, written out, so that changing a level leaves the other runs as they are.
mup_base: ${oc.select:scale.mup_base,null}
positions: sinusoidal  # or learned, rotary, none
max_positions: ${train.seq_len}  # with a learned vector of their own; later ones share one more
rotary_dim: null  # the part of key_dim that rotates; null is all of it, or half with kv_latent
guide: false  # for trees: tell the decoder the next word's position and the open constituent

kv_heads: null  # key/value heads that the heads share: 1 is MQA, more is GQA, null is one each
kv_latent: null  # MLA: the size of the latent that is cached in place of keys and values
qk_norm: false  # RMSNorm on each head's queries and keys
attention: {_target_: null}  # a class of your own, with its options beside it: see docs/model.md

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
encoder_attention: {_target_: null}
decoder_attention: {_target_: null}
cross_attention: {_target_: null}
