# The shipped `large` model. Pass this file after the config.yaml of recipes/librispeech,
# recipes/gmm and recipes/hybrid, which define its corpora.
runs:
  encoder:
    train:
      [train-clean-5, dev-clean, dev-other, harper-valley, common-voice, speechocean,
       cv-ca, cv-cv, cv-cy, cv-de, cv-el, cv-en, cv-et, cv-eu, cv-fa, cv-fi, cv-fr,
       cv-ga-ie, cv-hi, cv-hsb, cv-ia, cv-id, cv-it, cv-lt, cv-lv, cv-mt, cv-nl, cv-or,
       cv-pa-in, cv-pt, cv-ro, cv-sl, cv-sv-se, cv-tt,
       indonesian, azerbaijani, ibibio, fongbe, german, dutch, mandarin-words,
       synthetic-languages, synthetic-voices, synthetic-drills]
    encoder: {minutes: 540, steps: 6000}
    network:
      sounds:
        [synthetic-sounds, esc10, line-noise, laughter, music, hyperrogue-music, singularity-music]
      rooms: [rooms]
