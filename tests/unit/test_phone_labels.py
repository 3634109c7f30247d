"""Letter case and pause labels of imported phones."""

import pytest

from speakrate.formats.phone_labels import normalize_phones
from speakrate.segments import Segment


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("sil s_B ah0_I sh_E sp spn", "SIL S AH0 SH SIL SPN"),
        ("h# k-ae+t t", "SIL AE T"),
        ("<p:> s S a: aI E e @ <usb> <nib>", "SIL s S a: aI E e @ SPN SIL"),
        ("s ʃ i y aj aw ej ow ə spn", "s ʃ i y aj aw ej ow ə SPN"),
        ("s S", "s S"),
        ("n ow", "n ow"),
    ],
)
def test_only_arpabet_is_upper_cased(labels, expected):
    segments = [Segment(index, index + 1, label) for index, label in enumerate(labels.split())]
    assert [phone.label for phone in normalize_phones(segments, "test")] == expected.split()
