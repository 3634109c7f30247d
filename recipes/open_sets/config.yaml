# Yuan & Liberman's experiments on small, openly licensed sets. RESULTS.md describes the sets.
# Pass this file after recipes/librispeech/config.yaml and recipes/gmm/config.yaml.
corpora:
  timit-sample: {format: timit, path: corpora/timit_sample}
  timit-sample-with-sa: {format: timit, path: corpora/timit_sample, options: {part: all}}
  timit-sample-noisy: {format: evaluation, path: corpora/eval/timit_noisy}
  timit-sample-telephone: {format: evaluation, path: corpora/eval/timit_telephone}
  voxangeles-words: {format: evaluation, path: corpora/eval/world_words}
  speechocean-sample: {format: evaluation, path: corpora/eval/accented}
  spokenwoz-calls: {format: evaluation, path: corpora/eval/calls}
  aishell-sample: {format: evaluation, path: corpora/eval/mandarin}
  spontaneous-turns: {format: evaluation, path: corpora/eval/spontaneous}

# The paper's decoder has no vowel bonus. The shipped GMMs differ from its systems only in that.
runs:
  broadclass: {decode: &paper {grammar_scale: auto, vowel_bonus: 0}}
  monophone: {decode: *paper}
  shipped-gmm: {model: gmm}
  shipped-monophone: {model: monophone}
  shipped-hybrid: {model: hybrid}

targets:
  score_timit: {corpora: [timit-sample], by_phone: [timit-sample-with-sa]}
  score_switchboard: {corpora: [spokenwoz-calls]}
  score_accented: {corpora: [speechocean-sample]}
  score_mandarin: {corpora: [aishell-sample]}
  compare:
    runs: [broadclass, monophone, shipped-gmm, shipped-monophone, shipped-hybrid]
    if_trained: []
    corpora:
      - timit-sample
      - timit-sample-noisy
      - timit-sample-telephone
      - voxangeles-words
      - speechocean-sample
      - spokenwoz-calls
      - aishell-sample
      - spontaneous-turns
