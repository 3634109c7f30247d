# The classes of broad.yaml for SAMPA and X-SAMPA, as WebMAUS writes them. Case matters.
# With `notation: sampa`, a label that is not listed takes the class of its base letter; see
# docs/corpora.md. `Q` is X-SAMPA's vowel: move it to S where it stands for a glottal stop.
notation: sampa
vowels: V1 V0
pause: P
classes:
  V1: i y 1 } M u I Y U e 2 @\ 8 7 o E 9 3 3\ V O { a & A Q "@ "6
  V0: '@ 6 I\ U\'
  S: p b t d c J\ k g q G\ ?
  F: p\ B f v T D s z S Z s\ z\ C j\ x G X R X\ ?\ h h\ K K\ x\ W
  N: m F n J N N\
  G: j w H M\ P v\ r\ l 5 L L\ r R\ B\ 4 l\
  P: SIL
