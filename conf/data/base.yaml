# What every corpus shares. Choose one of the other files: data=demo, data=files and so on.
name: ???

# Your own text. Each is a file, the stem of a file pair, a pattern or a list of these.
train: null
valid: null  # null: cut from the training text
test: null  # null: cut from it too if valid is, and otherwise no test scores
pairs: {}  # for several pairs: data.pairs.en-tr.train=PATH, and so on

size: null  # training pairs of the demo corpus
corpus: null  # an OPUS corpus and its version
version: null
url: null  # where a named corpus is downloaded from

seed: 1  # fixes the split, the cap and the demo text for a whole study
valid_size: 500  # pairs cut from the training text, each at most a tenth of it
test_size: 1000
max_train: null  # a seeded sample of exactly this many training pairs

vocab_size: ${scale.vocab_size}  # BPE tokens a side, or in all when joint
joint_vocab: ${oc.select:scale.joint_vocab,false}  # true with model=base, big and mini
vocab_sample: 200000  # BPE is learned from at most this many training pairs

read:
  encoding: utf-8  # of the files that are not UTF-8 and have no byte order mark
  columns: null  # [source, target], by heading or by number from 1
  max_line: 100000  # characters; a longer line stops the reading
  check_alignment: true  # stop where the lines of a file pair seem shifted

clean:
  # Which side to normalise: none, source, target or both. References stay raw, so a normalised
  # target costs BLEU.
  nfkc: source
  quotes: source
  lowercase: none
  # Which training pairs to remove, in this order.
  empty: true
  identical: true
  characters: null  # those allowed, as inside a regular expression's [ ]
  ratio: 2.5  # of the two sides' characters, with 15 added to each
  duplicates: true
  overlap: true  # those that share a sentence with the validation or test set
  max_tokens: 256  # on the longer side
  # ratio counts a Chinese, Japanese or Korean character as the letters that it stands for, and
  # sentences are compared without the punctuation of any script.
  any_script: true

cache: null  # null: $NMT_LAB_CACHE, or else the user's cache folder
