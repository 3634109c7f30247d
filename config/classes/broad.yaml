# Yuan & Liberman's Table I. A vowel without a stress digit is taken as stressed.
vowels: V1 V0
pause: P
classes:
  V1: AA1 AE1 AH1 AO1 AW1 AY1 EH1 ER1 EY1 IH1 IY1 OW1 OY1 UH1 UW1
      AA2 AE2 AH2 AO2 AW2 AY2 EH2 ER2 EY2 IH2 IY2 OW2 OY2 UH2 UW2
      AA  AE  AH  AO  AW  AY  EH  ER  EY  IH  IY  OW  OY  UH  UW
  V0: AA0 AE0 AH0 AO0 AW0 AY0 EH0 ER0 EY0 IH0 IY0 OW0 OY0 UH0 UW0
  S: B CH D G JH K P T
  F: DH F HH S SH TH V Z ZH
  N: M N NG
  G: L R W Y
  P: SIL
