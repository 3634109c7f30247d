# The defaults, which train a toy on the bundled sample. Put your changes in a file of your own,
# and pass it with --configfile. A path that begins with `recipe:` is inside the recipe's tree.

# A corpus has a `format` (a module in local/) and a `path`, or a `download` with `url` and `md5`.
# It may also have:
#   options:     for its format; see docs/corpora.md
#   alignments:  a TextGrid, MLF or CTM file, or a directory of them, in place of PocketSphinx's
#   language:    an eSpeak NG voice such as `de`, or `en` or `phonemic`; see docs/training.md
#   lexicon:     its words with their IPA or ARPAbet phones; with either key, a network aligns it
#   aligner_model: the network that does so, in place of the one named below
#   force_vowels: true if that alignment must keep every written vowel, as suits English (false)
#   filled_pauses: the words of its transcripts that are filled pauses, such as [uh, um]
#   held_out:    the share of its speech, by whole speakers, that is kept for tuning (0.1)
#   reference:   `aligned` to score against forced alignments, if it has no time marks of its own
#   weight:      its sampling weight in the network's batches, hour for hour (1)
#   note:        printed with every result on it
corpora:
  sample-train:
    format: folder
    path: recipe:recipes/sample/audio/train
    note: &toy A toy. The bundled sample is a few minutes from three speakers.
  sample-test:
    format: folder
    path: recipe:recipes/sample/audio/test
    reference: aligned
    note: *toy
  sample-telephone:
    format: folder
    path: recipe:recipes/sample/audio/telephone
    reference: aligned
    note: *toy
  synthetic-sounds: {format: synthetic, options: {kind: sounds, minutes: 3}}
  # Set a `path` for those that you hold.
  timit: {format: timit}
  timit-all: {format: timit, options: {part: all}}
  switchboard: {format: switchboard}
  cslu: {format: cslu}
  aishell: {format: aishell}

# Your own pronunciations, over CMUdict's: lines like `tomato T AH0 M EY1 T OW2`.
lexicon: null
# The hybrid model that aligns each corpus with its own `language` or `lexicon`.
aligner_model: hybrid

# ---- How a system is built. A run, below, may override anything in this part. ----

system: gmm                 # or hybrid, or encoder
train: [sample-train]
classes: recipe:config/classes/broad.yaml

plp:
  rates: [16000, 8000]      # One acoustic model each: wide band and telephone band.
  normalise_variance: true

gmm:
  states: 3
  mixtures: 64
  method: baum-welch        # or viterbi
  passes_per_split: 2
  final_passes: 5
  slack: 4                  # Frames by which a boundary may move from its alignment.
  variance_floor: 0.01      # As a share of the variance of all frames.
  least_frames: 20          # A component with fewer is dropped; one with four times as many may split.

network:
  initial_model: null       # A hybrid model's name or directory, to fine-tune with its architecture.
  steps: 300
  batch: 32                 # Examples of four seconds.
  learning_rate: 0.003
  seed: 0
  augmented_share: 1        # Of the examples. The others keep their timing, and get no noise.
  realign: [1200, 3000, 6500, 12000]  # Steps at which it realigns forced alignments.
  finishing_steps: 0        # Further steps, with reverberation, echoes and babble.
  finishing_rate: 0.0003    # Their learning rate.
  channels: 96              # At 20 ms.
  widening: 0.5             # The share of them that each coarser level adds.
  before: [1, 1]            # Dilations of the layers at 20 ms, at 40 ms, and at 20 ms again.
  coarse: [1, 2, 1, 1]
  after: [1]
  deep: [1, 2, 4, 5]        # Those at 80 ms, halfway through `coarse`.
  obstruents: [S, F]        # Classes that may be spliced into consonant clusters.
  weak_vowels: [V0]         # Classes that may be slurred.
  nasals: [N]               # Classes that may become syllabic after a weak vowel is deleted.
  sounds: [synthetic-sounds]  # Corpora without speech, which are labelled as pauses.
  rooms: []                 # Corpora of impulse responses. With any, every step has reverberation.

# A head over a frozen, pretrained encoder. It needs the `large` extra. It takes the last five
# settings of `network`, for augmentation, and none of the others.
encoder:
  source: openai/whisper-base   # or openai/whisper-small, or a directory with model.safetensors
  layers: [3, 5]            # The encoder layers that the head takes. No later one is computed.
  minutes: 20               # Of examples, drawn from the corpora by weight and encoded once.
  augmented_share: 0.4      # Of those minutes.
  steps: 300
  batch: 8                  # Clips of four seconds.
  learning_rate: 0.003
  seed: 0

decode:
  grammar_scale: auto       # A number, or the sweep's best on the held-out speakers.
  sweep: [0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 8, 10, 12]
  vowel_bonus: 0            # Nats added to each vowel's bigram log probability, against undercounting.
  lattice_beam: 4
  write_slf: false          # Also write each lattice for HTK's tools.

# ---- What is run. ----

# A run is the settings above with its own changes, or a ready `model` (a name or a directory).
runs:
  broadclass: {}
  monophone: {classes: "recipe:config/classes/monophone.yaml", gmm: {mixtures: 32}}
  hybrid: {system: hybrid}
  encoder: {system: encoder}
  xie-niyogi: {model: xie-niyogi}
  wang-narayanan: {model: wang-narayanan}
  mrate: {model: mrate}

# The runs and the corpora of each target. `all` is the default target.
targets:
  all: {runs: [broadclass], corpora: [sample-test, sample-telephone]}
  sweep: {runs: [broadclass]}
  score_timit:
    runs: [broadclass, monophone, xie-niyogi, wang-narayanan, mrate]
    corpora: [timit]
    by_phone: [timit-all]
  score_switchboard:
    runs: [broadclass, monophone, xie-niyogi, wang-narayanan, mrate]
    corpora: [switchboard]
    otherwise: [sample-telephone]   # Scored, under its own name, while a corpus has no path.
  score_accented: {runs: [broadclass], corpora: [cslu]}
  score_mandarin: {runs: [broadclass], corpora: [aishell]}
  compare:
    runs: [broadclass, monophone]
    if_trained: [hybrid, encoder]
    corpora: [sample-test, sample-telephone]

# Rates for a directory, a Kaldi data directory or a manifest, in shards.
# The rest is as for `speakrate estimate`.
estimate_corpus:
  path: recipe:recipes/sample/audio/test
  shard_megabytes: 1000     # Of audio files, on average: about 16 hours of FLAC.
  nuclei: false             # Also write each syllable's time.
  model: hybrid
  min_pause: 0.3
  window: null
  step: null
  allow_commands: false

# Siegler's metrics on one corpus, with duration histograms fitted to the `train` corpora.
rate_metrics:
  corpus: sample-test
  minutes: null             # Recognise only a random part; a core does a few minutes a minute.
  hypotheses: {}            # Other recognizers' words: a name to a Kaldi `text` file.

# Siegler's compensation techniques: the corpora to adapt, tune and test on, each with how many
# minutes of its fast and its normal speech to use (null for all). The test part is recognised 25
# times, and the tuning part 13 times.
fast_speech:
  adapt: {corpus: sample-train, fast: null, normal: 1}
  tune: {corpus: sample-train, fast: 0.15, normal: 0.1}
  test: {corpus: sample-test, fast: 0.15, normal: 0.1}

# Language weight and insertion penalty by band of blind rate: how many words of a random sample to
# tune on, and how many each of the fastest and the slowest speech to test on.
rescore_by_rate:
  tune: {corpus: sample-train, words: 60}
  test: {corpus: sample-test, words: 20}
