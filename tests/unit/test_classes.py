"""Class-table lookup and reference nuclei for ARPAbet, TIMIT, IPA and SAMPA labels."""
# ruff: noqa: RUF001

import unicodedata

import pytest

from helpers import ROOT, write_file
from speakrate import SpeakrateError
from speakrate.hmm.classes import read_class_table, select_class_table
from speakrate.measures.scoring import mark_nuclei
from speakrate.segments import Segment

TABLES = {
    name: read_class_table(ROOT / f"config/classes/{name}.yaml")
    for name in ("broad", "ipa", "sampa")
}
EXPECTED_CLASSES = {
    "broad": {
        "V1": "AA1 aa1 aa iy ux UX",
        "V0": "AH0 ah0 ax ax-h ix axr el en eng AX",
        "S": "T t ch tcl dx q",
        "F": "s sh hv",
        "N": "ng nx",
        "G": "y Y",
        "P": "SIL sil h# pau epi",
    },
    "ipa": {
        "V1": "y ã ẽ aj ow ɔʏ ʉː i̥ a˥˩ aɪ̯ i̯a ˈa ˈə ˌɚ ɐ̃ uaŋ˧˥ a5",
        "V0": "ə ɚ ə̃ n̩ ɫ̩ ŋ̍ ʐ̩˥˩ ᵻ",
        "S": "tʰ ⁿd̪ʷʱː t͡ʃ dʒ ʈʂʰ k͈ p̚ kʷʼ ɡ g ʔ ǃ c ɟʝ",
        "F": "s ʃ ç çʲ ɦ sˤ",
        "N": "m ɲː ŋm ɴ",
        "G": "j j̃ w̃ ɹ ɾʲ r̝̊ ɫ ɐ̯",
        "P": "SIL",
    },
    "sampa": {
        "V1": 'y Y E: 2: 9 aI OY a~ { "@ 3` a:6 Q',
        "V0": "@ 6 n= =n l_= @`",
        "S": "t d tS dZ pf ? t_h t` p'",
        "F": "s S z Z T D C x s\\ s`",
        "N": "n N J",
        "G": "j r\\ r\\` 4 5 6_^",
    },
}


def make_phones(labels):
    return [Segment(i / 10, (i + 1) / 10, label) for i, label in enumerate(labels.split())]


def list_nuclei(labels, table):
    marks = mark_nuclei(make_phones(labels), table, "utterance")
    return [mark.label[:-1] for mark in marks if mark.label.endswith("*")]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("name", TABLES)
def test_phones_map_to_their_class(name, form):
    table = TABLES[name]
    assert table.classes == TABLES["broad"].classes
    for expected, labels in EXPECTED_CLASSES[name].items():
        for label in unicodedata.normalize(form, labels).split():
            assert table.find_unit(label) == table.classes.names.index(expected), label


@pytest.mark.parametrize(
    ("name", "label"),
    [("broad", "ʃ"), ("ipa", "S"), ("ipa", "@"), ("ipa", "ː"), ("ipa", "noise"), ("ipa", "v3"),
     ("sampa", "ə"), ("sampa", "<x>"), ("sampa", "")],
)  # fmt: skip
def test_a_label_of_another_notation_has_no_class(name, label):
    assert TABLES[name].find_unit(label) is None


def test_phones_tile_the_frames_and_gaps_become_pauses():
    table = TABLES["broad"]
    phones = [*make_phones("SIL HH AY1"), Segment(0.7, 0.8, "N"), Segment(0.8, 0.9, "M")]
    labels = table.map_phones(phones, 100, "a")
    assert " ".join(table.classes.names[unit] for unit in labels.units) == "P F V1 P N N P"
    assert labels.bounds.tolist() == [0, 10, 20, 30, 70, 80, 90, 100]
    with pytest.raises(SpeakrateError, match=r"utt7: the phone 'QQ'.*broad\.yaml"):
        table.map_phones(make_phones("QQ"), 100, "utt7")
    assert len(read_class_table(ROOT / "config/classes/monophone.yaml").classes.names) == 69 + 1


def write_table(directory, classes):
    text = f"vowels: V\npause: P\nclasses: {{P: sil, {classes}}}"
    return read_class_table(write_file(directory / "classes.yaml", text))


def test_a_users_table_keeps_phones_that_differ_by_case_apart(tmp_path):
    table = write_table(tmp_path, "V: a, Alveolar: s z, Postalveolar: S")
    assert table.get_units(["s", "S", "SIL"], "utterance") == [2, 3, 0]
    assert table.find_unit("Z") is None


def test_case_is_not_folded_where_the_labels_use_both_cases(tmp_path):
    table = write_table(tmp_path, "V: a, F: s")
    assert table.get_units(["S", "A"], "utterance") == [2, 1]
    with pytest.raises(SpeakrateError, match="'S' is in no class"):
        table.get_units(["s", "a", "S"], "utterance")


def test_the_table_decides_which_phones_are_nuclei(tmp_path):
    table = write_table(tmp_path, "V: y a\u0303 ẽ r, C: a t")
    assert list_nuclei("t y ã a e\u0303 r SIL", table) == ["y", "ã", "e\u0303", "r"]
    assert mark_nuclei(make_phones("t SPN y"), table, "utterance") is None


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("Y UW1 S SIL", "UW1"),
        ("y uw s ax-h en", "uw ax-h en"),
        ("t y ʁ ã ẽ j n̩", "y ã ẽ n̩"),
        ("s y S @ n=", "y @ n="),
        ("p a s o", "a o"),
    ],
)
def test_the_first_table_that_covers_a_corpus_is_selected(labels, expected):
    table = select_class_table(set(labels.split()), TABLES.values(), "corpus")
    assert list_nuclei(labels, table) == expected.split()


def test_a_corpus_that_no_table_covers_is_refused():
    with pytest.raises(SpeakrateError, match=r"corpus: .*ipa\.yaml, lacks 1: \$"):
        select_class_table({"ʃ", "ə", "$"}, TABLES.values(), "corpus")
