# Siegler's rate metrics on LibriSpeech. Pass this file after recipes/librispeech/config.yaml.
corpora:
  test-clean:
    format: librispeech
    options: {subset: test-clean}
    download:
      url: https://www.openslr.org/resources/12/test-clean.tar.gz
      md5: 32fa31d27d2e1cad72775fee3f4849a9

rate_metrics: {corpus: test-clean, minutes: 45}

fast_speech:
  adapt: {corpus: train-clean-5, fast: 60, normal: 60}
  tune: {corpus: dev-clean, fast: 8, normal: 4}
  test: {corpus: test-clean, fast: 8, normal: 3}

rescore_by_rate:
  tune: {corpus: dev-clean, words: 7500}
  test: {corpus: test-clean, words: 10000}
