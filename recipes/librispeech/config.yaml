# Three LibriSpeech subsets, 16 hours, on which the other recipes build.
# They are downloaded, unless you give each a `path` to your own LibriSpeech directory.
corpora:
  train-clean-5:
    format: librispeech
    options: {subset: train-clean-5}
    download:
      url: https://www.openslr.org/resources/31/train-clean-5.tar.gz
      md5: 5df7d4e78065366204ca6845bb08f490
  dev-clean:
    format: librispeech
    options: {subset: dev-clean}
    download:
      url: https://www.openslr.org/resources/12/dev-clean.tar.gz
      md5: 42e2234ba48799c1f50f24a7926300a1
  dev-other:
    format: librispeech
    options: {subset: dev-other}
    download:
      url: https://www.openslr.org/resources/12/dev-other.tar.gz
      md5: c8d0bcc9cca99d4f8b62fcc847357931

train: [train-clean-5, dev-clean, dev-other]
