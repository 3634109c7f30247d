# The classes of broad.yaml for IPA, as Montreal Forced Aligner and eSpeak NG write it.
# With `notation: ipa`, a label that is not listed takes the class of its base letter; see
# docs/corpora.md. Most dictionaries mark no stress, so only reduced vowels are unstressed.
notation: ipa
vowels: V1 V0
pause: P
classes:
  V1: i y ɨ ʉ ɯ u ɪ ʏ ʊ e ø ɘ ɵ ɤ o ɛ œ ɜ ɝ ɞ ʌ ɔ æ ɐ a ɶ ɑ ɒ ɿ ʅ ˈə ˈɚ
  V0: ə ɚ ᵻ ᵿ
  S: p b t d ʈ ɖ c ɟ k ɡ g q ɢ ʡ ʔ ɓ ɗ ᶑ ʄ ɠ ʛ ʘ ǀ ǃ ǂ ǁ ʦ ʣ ʧ ʤ ʨ ʥ
  F: ɸ β f v θ ð s z ʃ ʒ ʂ ʐ ɕ ʑ ç ʝ x ɣ χ ʁ ħ ʕ ʜ ʢ h ɦ ɬ ɮ ɧ ʍ
  N: m ɱ n ɳ ɲ ŋ ɴ
  G: j w ɥ ɰ ʋ ɹ ɻ l ɫ ɭ ʎ ʟ r ʀ ʙ ɾ ɽ ɺ ⱱ
  P: SIL
