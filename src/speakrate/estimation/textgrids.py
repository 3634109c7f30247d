"""A TextGrid for each recording, under names that cannot collide."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from filecmp import cmp
from itertools import chain, repeat
from pathlib import Path

from speakrate.errors import SpeakrateError
from speakrate.estimation.inputs import Source
from speakrate.estimation.tiers import make_tiers
from speakrate.estimation.tracks import Track
from speakrate.filesystem import find_files
from speakrate.formats.text import write_atomically
from speakrate.formats.textgrid import write_textgrid


def assign_textgrids(sources: Sequence[Source], directory: Path) -> list[Source]:
    """Each source's TextGrid: its own name, or where that is shared, more of its path."""
    names = [
        Path(source.relative).parent / (Path(source.relative).stem or "_") for source in sources
    ]
    for extend_name in chain([_prepend_directory, _append_extension], repeat(_append_number)):
        indices_by_name = defaultdict(list)
        for index, name in enumerate(names):
            indices_by_name[str(name).casefold()].append(index)
        if len(indices_by_name) == len(names):
            break
        for group in indices_by_name.values():
            longer = [extend_name(names[index], sources[index], index + 1) for index in group]
            if len({str(name).casefold() for name in longer}) > 1:
                for index, name in zip(group, longer, strict=True):
                    names[index] = name
    pairs = zip(sources, names, strict=True)
    return [replace(source, textgrid=directory / f"{name}.TextGrid") for source, name in pairs]


def refuse_existing(sources: Sequence[Source]) -> None:
    if existing := [s.textgrid for s in sources if s.textgrid and s.textgrid.exists()]:
        raise SpeakrateError(
            f"{existing[0]} exists ({len(existing)} in all) and may hold corrections. Choose "
            "another directory, or pass --overwrite."
        )


def _prepend_directory(name: Path, source: Source, _number: int) -> Path:
    parents = Path(source.audio).resolve().parents
    depth = len(name.parts) - 1
    return parents[depth].name / name if depth < len(parents) and not source.is_command else name


def _append_extension(name: Path, source: Source, _number: int) -> Path:
    return name.with_name(f"{name.name}_{Path(source.relative).suffix[1:]}")


def _append_number(name: Path, _source: Source, number: int) -> Path:
    return name.with_name(f"{name.name}_{number}")


def save_textgrid(source: Source, tracks: list[Track], *, overwrite: bool) -> None:
    assert source.textgrid is not None
    with write_atomically(source.textgrid) as temporary:
        write_textgrid(temporary, tracks[0].channel.recording.duration, make_tiers(tracks))
        # An interrupted run may have written an identical file.
        if (
            not overwrite
            and source.textgrid.exists()
            and not cmp(temporary, source.textgrid, False)
        ):
            refuse_existing([source])


def attach_corrections(sources: Sequence[Source], path: Path) -> list[Source]:
    """Give each source its TextGrid from `path`, a directory or one file, where it has one."""
    if not path.exists():
        raise SpeakrateError(f"{path} does not exist. Check the path of the corrections.")
    if path.is_file() and len(sources) == 1:
        return [replace(sources[0], corrections=path)]
    files = find_files(path) if path.is_dir() else [path]
    unclaimed = {_fold_name(file): file for file in files if file.suffix.lower() == ".textgrid"}
    named = assign_textgrids(sources, path)
    matches = [unclaimed.pop(_fold_name(source.textgrid), None) for source in named]
    # A TextGrid may have been moved, or written in a batch of other recordings.
    by_stem = defaultdict(list)
    for file in unclaimed.values():
        by_stem[_fold_name(file.stem)].append(file)
    stems = [_fold_name(Path(source.relative).stem) for source in sources]
    stem_counts = Counter(stems)
    for index, stem in enumerate(stems):
        if matches[index] is None and (found := by_stem[stem]):
            if len(found) > 1 or stem_counts[stem] > 1:
                raise SpeakrateError(
                    f"{found[0]}: several recordings or TextGrids are named '{found[0].stem}'. "
                    f"Save the one for {sources[index].name} as {named[index].textgrid}."
                )
            matches[index] = found[0]
    if not any(matches) and not all(source.error for source in sources):
        raise SpeakrateError(
            f"{path}: no TextGrid is named after a recording, such as "
            f"{Path(sources[0].relative).stem}.TextGrid. Give the directory that --textgrid wrote."
        )
    return [replace(s, corrections=match) for s, match in zip(sources, matches, strict=True)]


def _fold_name(path: Path | str | None) -> str:
    """File systems differ in letter case and in how they store accents."""
    return unicodedata.normalize("NFC", str(path)).casefold()
