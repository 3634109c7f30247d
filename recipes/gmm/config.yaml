# The shipped `gmm` and `monophone` models: read English and telephone calls, aligned by the
# network of release 0.5.1. Pass this file after recipes/librispeech/config.yaml.
corpora:
  train-clean-5: {language: en}
  dev-clean: {language: en}
  dev-other: {language: en}
  harper-valley:
    format: harper_valley
    path: corpora/harper_valley
    options:                  # These speakers are kept for testing.
      exclude_speakers: [3, 8, 11, 16, 19, 21, 23, 24, 31, 33, 35, 37, 38, 39, 46, 48, 51, 55, 60]
    language: en
    filled_pauses: [uh, um, uhm]
    held_out: 0.15
    weight: 1.2

aligner_model: recipe:tests/fixtures/format-3/hybrid
train: [train-clean-5, dev-clean, dev-other, harper-valley]

# RESULTS.md says how these were chosen.
runs:
  broadclass: {decode: {grammar_scale: 4, vowel_bonus: 2}}
  monophone: {decode: {grammar_scale: 7, vowel_bonus: 2.5}}
