"""Nonsense words in the spelling of several languages. Each syllable begins with a consonant."""

import re

import numpy as np

_CLUSTERS = (
    "p t k b d g s z f v m n l r j pr tr kr br dr gr pl kl bl st sp sk str skr sm sn sl zd zg"
)
_SPELLING = {
    "pl": (
        f"{_CLUSTERS} sz cz rz ch ł prz trz krz brz grz drz szcz wsp wzgl pt tk kt gd db dw tw chc "
        "wsz zbr mn gn dn pszcz wstrz zdr kw dl mł",
        "a e i o u y",
        "st ść sk rz ch m n ń r l j k t p sz rt nk rsz mst ks",
    ),
    "cs": (
        f"{_CLUSTERS} š č ž ř ch př tř kř stř vz vzd kd kt zv hr hl dv tv zn",
        "a e i o u á í é ou",
        "st t k m n l r j š ch ct nt rt",
    ),
    "de": (
        "p t k b d g s f w m n l r h sch schw schl schm schn spr str pf pfl zw kn tr gr fr",
        "a e i o u ei au ü ö",
        "t st cht rst nst mpf nd ng lt rz ft chts m n l ss",
    ),
    "es": ("p t c b d g s f m n ñ l ll r rr j ch pr tr cr br gr pl bl", "a e i o u", "n s r l"),
    "it": ("p t c b d g s f v m n l r rr ll mm nn tt ss gl gn pr tr str", "a e i o u", "n r l"),
    "ca": (
        "p t b d s f v m n ny l ll r rr j x pr tr cr br gr dr pl bl cl",
        "a a e i o u",
        "n s r l t c m ll ts ns rs rts lls cs",
    ),
    "fi": ("p t k s h v j m n l r rr ll mm nn tt kk", "a e i o u y ä aa uu ii ai", "n s t l r"),
}


def choose_token(random: np.random.Generator, choices: str) -> str:
    return str(random.choice(choices.split()))


def make_words(random: np.random.Generator, language: str, count: int) -> tuple[str, int]:
    """A text of `count` words, and its syllables."""
    onsets, vowels, codas = _SPELLING[language]
    lengths = random.integers(1, 4, count)
    words = [
        "".join(choose_token(random, onsets) + choose_token(random, vowels) for _ in range(length))
        + (choose_token(random, codas) if random.integers(2) else "")
        for length in lengths
    ]
    return re.sub(r"\b(\w)\1", r"\1", " ".join(words)), int(lengths.sum())
