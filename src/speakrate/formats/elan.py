"""ELAN documents (`.eaf`) and their tab-delimited export.

pympi is not used: it rejects documents without a schema location, and does not merge the
annotations between unaligned time slots.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from speakrate.errors import SpeakrateError
from speakrate.formats.intervals import Interval, find_tiers, make_tier_choice_error, make_turn
from speakrate.formats.tables import Table
from speakrate.formats.text import read_text
from speakrate.formats.times import CLOCK_TIME, detect_milliseconds, parse_time
from speakrate.formats.turn_tables import find_column, parse_spans

_TIME_FORMATS = (CLOCK_TIME, re.compile(r"\d+[.,]\d+"), re.compile(r"\d{1,12}"))
_DURATION_TOLERANCE_SECONDS = 0.002
_NON_TIER_COLUMNS = re.compile(r"(begin time|end time|duration)\b.*|file( path)?|")


class _Tier(NamedTuple):
    name: str
    participant: str
    is_dependent: bool
    annotations: list[tuple[float, float, str]]


def read_eaf(path: Path, tier_names: Sequence[str]) -> dict[str, list[Interval]]:
    """Turns under ""; or by media file, where the linked files have different time origins."""
    try:
        document = ElementTree.parse(path).getroot()
        turns = _make_turns(path, _parse_tiers(document), tier_names)
        origins = {
            unquote(media.get("MEDIA_URL", "")).rpartition("/")[2]: int(media.get("TIME_ORIGIN", 0))
            / 1000
            for media in document.iter("MEDIA_DESCRIPTOR")
        }
    except OSError as error:
        raise SpeakrateError(f"{path}: {error.strerror}. Check the path.") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise SpeakrateError(
            f"{path}: not a readable ELAN document ({type(error).__name__}: {error}). Save it "
            "again from ELAN."
        ) from None
    if len(set(origins.values())) <= 1:
        origins = {"": max(origins.values(), default=0.0)}
    return {
        media: [turn._replace(start=turn.start + origin, end=turn.end + origin) for turn in turns]
        for media, origin in origins.items()
    }


def _parse_tiers(document: ElementTree.Element) -> list[_Tier]:
    times = {
        slot.attrib["TIME_SLOT_ID"]: int(slot.attrib["TIME_VALUE"]) / 1000
        for slot in document.iter("TIME_SLOT")
        if "TIME_VALUE" in slot.attrib
    }
    annotations = {
        annotation.attrib["ANNOTATION_ID"]: annotation
        for annotation in document.iterfind("TIER/ANNOTATION/*")
    }
    elements = document.findall("TIER")
    tiers = []
    for element in elements:
        texts: dict[tuple[str, str], list[str]] = defaultdict(list)
        for annotation in element.iterfind("ANNOTATION/*"):
            aligned = annotation
            for _ in elements:  # A chain of references has at most one annotation in each tier.
                aligned = annotations[
                    aligned.get("ANNOTATION_REF") or aligned.attrib["ANNOTATION_ID"]
                ]
                if "ANNOTATION_REF" not in aligned.attrib:
                    break
            slots = (aligned.attrib["TIME_SLOT_REF1"], aligned.attrib["TIME_SLOT_REF2"])
            texts[slots].append(annotation.findtext("ANNOTATION_VALUE") or "")
        name = element.attrib["TIER_ID"]
        participant = element.get("PARTICIPANT", "").strip()
        is_dependent = "PARENT_REF" in element.attrib
        tiers.append(_Tier(name, participant, is_dependent, _resolve_times(texts, times)))
    return tiers


def _resolve_times(
    texts: dict[tuple[str, str], list[str]], times: dict[str, float]
) -> list[tuple[float, float, str]]:
    """Annotations that meet at a time slot without a time are merged into one."""
    successors = {first: (last, own) for (first, last), own in texts.items() if first not in times}
    annotations = []
    for (first, last), own in texts.items():
        if first not in times:
            continue
        values = list(own)
        while last in successors:
            last, following = successors.pop(last)
            values += following
        if last in times:
            annotations.append((times[first], times[last], " ".join(" ".join(values).split())))
    return sorted(annotations)


def is_wide_export(table: Table) -> bool:
    """Whether `table` is ELAN's export with a separate column for each tier."""
    has_own_columns = find_column(table.header, "speaker") or find_column(table.header, "text")
    return table.header[0].startswith("begin time - ") and not has_own_columns


def parse_wide_export(path: Path, table: Table, tier_names: Sequence[str]) -> list[Interval]:
    spans = parse_spans(path, table)
    header_line = re.search(r"(?im)^\"?begin time - .*", read_text(path))
    assert header_line
    names = [cell.strip('" ') for cell in header_line[0].split(table.delimiter)]
    tiers = []
    for name in names:
        if not _NON_TIER_COLUMNS.fullmatch(name.lower()):
            cells = (row.get(name.lower()) for row in table.rows)
            pairs = zip(spans, cells, strict=True)
            tiers.append(
                _Tier(name, "", False, [(*span[:2], text) for span, text in pairs if text])
            )
    return _make_turns(path, tiers, tier_names)


def read_export(path: Path, tier_names: Sequence[str]) -> list[Interval] | None:
    """The export without a header: tier, perhaps participant, times, text. None for other files."""
    lines = (line for line in read_text(path).split("\n") if line.strip())
    rows = [
        [cell.strip().strip('"') for cell in line.split("\t")]
        for line in lines
        if not line.startswith(("#", '"#'))
    ]
    for first_index in (1, 2):
        if rows and (layout := _find_time_columns(rows, first_index, str(path))):
            break
    else:
        return None
    spans, text_index = layout
    tiers: dict[str, _Tier] = {}
    for row, span in zip(rows, spans, strict=True):
        tier = tiers.setdefault(row[0], _Tier(row[0], "".join(row[1:first_index]), False, []))
        tier.annotations.append((*span, "".join(row[text_index : text_index + 1])))
    return _make_turns(path, list(tiers.values()), tier_names)


def _find_time_columns(
    rows: list[list[str]], first_index: int, location: str
) -> tuple[list[tuple[float, float]], int] | None:
    """Each row's span, and the index of the text. Each time is given in every format."""
    columns = list(zip(*rows, strict=False))[first_index:]
    formats = []
    for column in columns:
        matches = [pattern for pattern in _TIME_FORMATS if all(map(pattern.fullmatch, column))]
        if not matches:
            break
        formats.append(matches[0])
    if not formats or formats[0] not in formats[1:]:
        return None
    format_count = formats.index(formats[0], 1)
    divisor = 1000 if detect_milliseconds(columns[0], columns[format_count]) else 1
    starts, ends, *durations = (
        [parse_time(cell, location, has_decimal_commas=True) / divisor for cell in column]
        for column in columns[: len(formats) : format_count][:3]
    )
    has_durations = durations and all(
        abs(end - start - duration) < _DURATION_TOLERANCE_SECONDS
        for start, end, duration in zip(starts, ends, durations[0], strict=True)
    )
    text_index = first_index + format_count * (3 if has_durations else 2)
    return list(zip(starts, ends, strict=True)), text_index


def _make_turns(path: Path, tiers: list[_Tier], tier_names: Sequence[str]) -> list[Interval]:
    """The named tiers; or the independent ones, if they can be told to be one for each speaker."""
    if tier_names:
        selected = [tiers[i] for i in find_tiers(path, [tier.name for tier in tiers], tier_names)]
    else:
        selected = [tier for tier in tiers if tier.annotations and not tier.is_dependent]
        participants = [tier.participant for tier in selected]
        is_one_each = all(participants) and len(set(participants)) == len(participants)
        # A translation tier repeats its parent's times.
        timings = {tuple(annotation[:2] for annotation in tier.annotations) for tier in selected}
        if (any(participants) and not is_one_each) or len(timings) < len(selected):
            raise make_tier_choice_error(path, [tier.name for tier in tiers])
    return [
        make_turn(start, end, tier.participant or tier.name, text, f"{path}: tier '{tier.name}'")
        for tier in selected
        for start, end, text in tier.annotations
    ]
