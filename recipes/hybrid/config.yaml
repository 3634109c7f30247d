# The shipped `hybrid` model. Pass this file after recipes/librispeech/config.yaml and
# recipes/gmm/config.yaml, which define LibriSpeech and the calls. RESULTS.md lists the sources.
aligner_model: recipe:tests/fixtures/format-4/large
corpora:
  # A hybrid model aligns the read English and the Mandarin words, which saves 40 CPU minutes.
  train-clean-5: &read_english
    {aligner_model: &hybrid "recipe:tests/fixtures/format-4/hybrid", force_vowels: true}
  dev-clean: *read_english
  dev-other: *read_english
  harper-valley: {force_vowels: true}
  common-voice:
    <<: *read_english
    format: common_voice
    path: corpora/common_voice
    options: {table: cv-valid-dev.csv}
    language: en
    held_out: 0               # Its speakers are unknown, so none can be held out.
    weight: 0.7
  speechocean:
    format: speechocean762
    path: corpora/speechocean762
    options: {split: train}
    language: en
    aligner_model: *hybrid
    weight: 2

  # Common Voice 6.1: 100 clips a locale, nearly all by different speakers.
  cv-ca: {format: common_voice, path: corpora/common_voice_6/ca, language: ca, weight: 4}
  cv-cv: {format: common_voice, path: corpora/common_voice_6/cv, language: cv, weight: 4}
  cv-cy: {format: common_voice, path: corpora/common_voice_6/cy, language: cy, weight: 4}
  cv-de:
    {format: common_voice, path: corpora/common_voice_6/de, language: de, weight: 10, force_vowels: true}
  cv-el: {format: common_voice, path: corpora/common_voice_6/el, language: el, weight: 4}
  cv-en: {format: common_voice, path: corpora/common_voice_6/en, language: en, weight: 4}
  cv-et: {format: common_voice, path: corpora/common_voice_6/et, language: et, weight: 4}
  cv-eu: {format: common_voice, path: corpora/common_voice_6/eu, language: eu, weight: 4}
  cv-fa: {format: common_voice, path: corpora/common_voice_6/fa, language: fa, weight: 4}
  cv-fi: {format: common_voice, path: corpora/common_voice_6/fi, language: fi, weight: 4}
  cv-fr: {format: common_voice, path: corpora/common_voice_6/fr, language: fr-fr, weight: 4}
  cv-ga-ie: {format: common_voice, path: corpora/common_voice_6/ga-IE, language: ga, weight: 4}
  cv-hi: {format: common_voice, path: corpora/common_voice_6/hi, language: hi, weight: 4}
  cv-hsb: {format: common_voice, path: corpora/common_voice_6/hsb, language: phonemic, weight: 4}
  cv-ia: {format: common_voice, path: corpora/common_voice_6/ia, language: ia, weight: 4}
  cv-id: {format: common_voice, path: corpora/common_voice_6/id, language: id, weight: 4}
  cv-it: {format: common_voice, path: corpora/common_voice_6/it, language: it, weight: 4}
  cv-lt: {format: common_voice, path: corpora/common_voice_6/lt, language: lt, weight: 4}
  cv-lv: {format: common_voice, path: corpora/common_voice_6/lv, language: lv, weight: 4}
  cv-mt: {format: common_voice, path: corpora/common_voice_6/mt, language: mt, weight: 4}
  cv-nl: {format: common_voice, path: corpora/common_voice_6/nl, language: nl, weight: 4}
  cv-or: {format: common_voice, path: corpora/common_voice_6/or, language: or, weight: 4}
  cv-pa-in: {format: common_voice, path: corpora/common_voice_6/pa-IN, language: pa, weight: 4}
  cv-pt: {format: common_voice, path: corpora/common_voice_6/pt, language: pt-br, weight: 4}
  cv-ro: {format: common_voice, path: corpora/common_voice_6/ro, language: ro, weight: 4}
  cv-sl: {format: common_voice, path: corpora/common_voice_6/sl, language: sl, weight: 4}
  cv-sv-se: {format: common_voice, path: corpora/common_voice_6/sv-SE, language: sv, weight: 4}
  cv-tt: {format: common_voice, path: corpora/common_voice_6/tt, language: tt, weight: 4}
  indonesian: {format: common_voice, path: corpora/common_voice_id, language: id, weight: 1.5}
  azerbaijani: {format: common_voice, path: corpora/common_voice_az, language: az, weight: 3}
  ibibio: {format: common_voice, path: corpora/common_voice_ibb, language: phonemic}
  fongbe: {format: fongbe, path: corpora/fongbe, options: {per_speaker: 60}, language: phonemic}
  german:
    format: ljspeech
    path: corpora/kerstin
    options: {audio: verified}
    language: de
    force_vowels: true
    held_out: 0
    weight: 2.5
  dutch:
    format: ljspeech
    path: corpora/nathalie
    options: {audio: verified}
    language: nl
    force_vowels: true
    held_out: 0
  mandarin-words:
    format: words
    path: corpora/mandarin_words
    options: {prefix: cmn-}
    language: cmn-latn-pinyin
    aligner_model: *hybrid
    held_out: 0
    weight: 3

  synthetic-languages: {format: synthetic, options: {kind: languages, minutes: 60}, held_out: 0}
  synthetic-voices:
    {format: synthetic, options: {kind: voices, minutes: 60}, held_out: 0, weight: 3}
  synthetic-drills:
    {format: synthetic, options: {kind: drills, minutes: 25}, held_out: 0, weight: 2}

  synthetic-sounds: {format: synthetic, options: {kind: sounds, minutes: 90}}
  esc10: {format: esc10, path: corpora/esc50}
  line-noise:
    format: harper_valley
    path: corpora/harper_valley
    options:
      part: silence
      exclude_speakers: [3, 8, 11, 16, 19, 21, 23, 24, 31, 33, 35, 37, 38, 39, 46, 48, 51, 55, 60]
  # From Debian's asterisk-moh-opsound-wav. Its two other tracks are kept for testing.
  music: {format: sounds, path: /usr/share/asterisk/moh, options: {pattern: "macroform-*"}}
  # From Debian's hyperrogue-music and singularity-music.
  hyperrogue-music: {format: sounds, path: /usr/share/hyperrogue/music}
  singularity-music: {format: sounds, path: /usr/share/games/singularity/music}
  # From Debian's scratch.
  laughter:
    format: sounds
    path: /usr/share/scratch/Media/Sounds/Human
    options: {pattern: "Laugh-*"}
    weight: 60
  rooms: {format: impulse_responses, path: corpora/ir_library/Rooms}

runs:
  hybrid:
    system: hybrid
    train:
      [train-clean-5, dev-clean, dev-other, harper-valley, common-voice, speechocean,
       cv-ca, cv-cv, cv-cy, cv-de, cv-el, cv-en, cv-et, cv-eu, cv-fa, cv-fi, cv-fr,
       cv-ga-ie, cv-hi, cv-hsb, cv-ia, cv-id, cv-it, cv-lt, cv-lv, cv-mt, cv-nl, cv-or,
       cv-pa-in, cv-pt, cv-ro, cv-sl, cv-sv-se, cv-tt,
       indonesian, azerbaijani, ibibio, fongbe, german, dutch, mandarin-words,
       synthetic-languages, synthetic-voices, synthetic-drills]
    network:
      initial_model: recipe:tests/fixtures/format-4/hybrid
      steps: 11000
      batch: 32
      learning_rate: 0.0008
      augmented_share: 0.5
      realign: []
      sounds:
        [synthetic-sounds, esc10, line-noise, laughter, music, hyperrogue-music, singularity-music]
      rooms: [rooms]
