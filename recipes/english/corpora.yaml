# The corpora of the network that tells English from other languages. RESULTS.md has the commands.
# `held_out` is the share of speakers that are kept for tuning the language check (0).
english:
  - {format: librispeech, path: corpora/LibriSpeech/train-clean-5}
  - {format: librispeech, path: corpora/LibriSpeech/dev-clean}
  - {format: librispeech, path: corpora/LibriSpeech/dev-other, held_out: 0.3}
  - {format: common_voice, path: corpora/common_voice, options: {table: cv-valid-dev.csv}}
  - {format: common_voice, path: corpora/common_voice_6/en, held_out: 1}
  - {format: speechocean762, path: corpora/speechocean762, options: {split: train}, held_out: 0.15}
  - format: harper_valley
    path: corpora/harper_valley
    options:
      exclude_speakers: [3, 8, 11, 16, 19, 21, 23, 24, 31, 33, 35, 37, 38, 39, 46, 48, 51, 55, 60]
    held_out: 0.2
other:
  - {format: common_voice, path: corpora/common_voice_id}
  - {format: common_voice, path: corpora/common_voice_ibb}
  - {format: common_voice, path: corpora/common_voice_az, held_out: 1}
  - {format: fongbe, path: corpora/fongbe, options: {per_speaker: 60}}
  - {format: ljspeech, path: corpora/kerstin, options: {audio: verified}}
  - {format: ljspeech, path: corpora/nathalie, options: {audio: verified}, held_out: 1}
  - {format: words, path: corpora/mandarin_words, options: {prefix: cmn-}}
  - {format: common_voice, path: corpora/common_voice_6/ab}
  - {format: common_voice, path: corpora/common_voice_6/ar}
  - {format: common_voice, path: corpora/common_voice_6/as}
  - {format: common_voice, path: corpora/common_voice_6/br, held_out: 1}
  - {format: common_voice, path: corpora/common_voice_6/ca}
  - {format: common_voice, path: corpora/common_voice_6/cnh, held_out: 1}
  - {format: common_voice, path: corpora/common_voice_6/cv}
  - {format: common_voice, path: corpora/common_voice_6/cy}
  - {format: common_voice, path: corpora/common_voice_6/de}
  - {format: common_voice, path: corpora/common_voice_6/dv}
  - {format: common_voice, path: corpora/common_voice_6/el}
  - {format: common_voice, path: corpora/common_voice_6/et}
  - {format: common_voice, path: corpora/common_voice_6/eu}
  - {format: common_voice, path: corpora/common_voice_6/fa}
  - {format: common_voice, path: corpora/common_voice_6/fi}
  - {format: common_voice, path: corpora/common_voice_6/fr}
  - {format: common_voice, path: corpora/common_voice_6/fy-NL}
  - {format: common_voice, path: corpora/common_voice_6/ga-IE}
  - {format: common_voice, path: corpora/common_voice_6/hi}
  - {format: common_voice, path: corpora/common_voice_6/hsb}
  - {format: common_voice, path: corpora/common_voice_6/ia}
  - {format: common_voice, path: corpora/common_voice_6/id}
  - {format: common_voice, path: corpora/common_voice_6/it}
  - {format: common_voice, path: corpora/common_voice_6/ja, held_out: 1}
  - {format: common_voice, path: corpora/common_voice_6/kab}
  - {format: common_voice, path: corpora/common_voice_6/lt}
  - {format: common_voice, path: corpora/common_voice_6/lv, held_out: 1}
  - {format: common_voice, path: corpora/common_voice_6/mn, held_out: 1}
  - {format: common_voice, path: corpora/common_voice_6/mt}
  - {format: common_voice, path: corpora/common_voice_6/nl}
  - {format: common_voice, path: corpora/common_voice_6/or}
  - {format: common_voice, path: corpora/common_voice_6/pa-IN}
  - {format: common_voice, path: corpora/common_voice_6/pt}
  - {format: common_voice, path: corpora/common_voice_6/rm-sursilv}
  - {format: common_voice, path: corpora/common_voice_6/rm-vallader}
  - {format: common_voice, path: corpora/common_voice_6/ro}
  - {format: common_voice, path: corpora/common_voice_6/sah}
  - {format: common_voice, path: corpora/common_voice_6/sl}
  - {format: common_voice, path: corpora/common_voice_6/sv-SE}
  - {format: common_voice, path: corpora/common_voice_6/th}
  - {format: common_voice, path: corpora/common_voice_6/tt}
