"""Modified PocketSphinx recognizers: their model files, and the options that load them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from speakrate.asr.lexicon import Lexicon, split_words
from speakrate.compensation import compounds, dictionaries
from speakrate.compensation.adaptation import compute_displacement
from speakrate.compensation.corpus_statistics import read_deleted_phones, read_statistics
from speakrate.compensation.phone_sets import add_fast_phones, build_fast_pronunciations
from speakrate.compensation.sphinx_model import SphinxModel, load_packaged_model
from speakrate.compensation.techniques import Settings
from speakrate.compensation.trials import Trial, Variant
from speakrate.measures.word_errors import find_frequent_deletions

_DEFAULT_LANGUAGE_WEIGHTS = {"lw": 6.5, "fwdflatlw": 8.5, "bestpathlw": 9.5}  # One for each pass.


def write_variant(
    directory: Path,
    settings: Settings,
    statistics: Path,
    transcripts: Iterable[str],
    baseline: Trial | None,
) -> Variant:
    """Write the files that `settings` need, and `variant.json`.

    The settings are any of `means` and `transitions` (a subset of `statistics`, or `equal`),
    `mixtures`, `schwa` (a rule) with `united`, `compounds` (from `transcripts`), `phone_set` with
    `fast_words` (`frequent` needs `baseline`), `lw` (a factor) and `tempo` (a strength).
    """
    variant = Variant(settings)
    if "lw" in settings:
        for option, weight in _DEFAULT_LANGUAGE_WEIGHTS.items():
            variant.options[option] = weight * settings["lw"]
    if settings.keys() & {"means", "mixtures", "transitions", "phone_set"}:
        model = _adapt_model(settings, statistics)
        model.save(directory / "hmm")
        variant.files["hmm"] = "hmm"
        if "means" in settings:
            variant.displacement = compute_displacement(load_packaged_model(), model.means)
    if settings.keys() & {"schwa", "compounds", "phone_set"}:
        original = dictionaries.load_packaged_dictionary()
        dictionary = _modify_dictionary(original, settings, statistics, baseline)
        if "compounds" in settings:
            pairs = compounds.find_frequent_pairs(map(split_words, transcripts), original)
            compounds.write_language_model(directory / "lm.bin", pairs)
            variant.files["lm"] = "lm.bin"
            dictionary = dictionary | compounds.build_compound_dictionary(pairs, original)
        dictionaries.write_dictionary(directory / "dict", dictionary)
        variant.files["dict"] = "dict"
    variant.save(directory)
    return variant


def _adapt_model(settings: Settings, statistics: Path) -> SphinxModel:
    model = load_packaged_model()
    if "phone_set" in settings:
        model = add_fast_phones(model, read_statistics(statistics, "fast_words"))
    if subset := settings.get("means"):
        model = replace(model, means=read_statistics(statistics, subset).estimate_means(model))
    if "mixtures" in settings:
        total = read_statistics(statistics, "fast") + read_statistics(statistics, "normal")
        model = total.estimate_mixtures(model)
    if (subset := settings.get("transitions")) == "equal":
        model = replace(model, transitions=(model.transitions > 0) / 2)
    elif subset:
        transitions = read_statistics(statistics, subset).estimate_transitions(model)
        model = replace(model, transitions=transitions)
    return model


def _modify_dictionary(
    original: Lexicon, settings: Settings, statistics: Path, baseline: Trial | None
) -> Lexicon:
    dictionary = original
    if "schwa" in settings:
        dictionary = dictionaries.drop_schwas(original, settings["schwa"])
    if "phone_set" in settings:
        phones = load_packaged_model().phones
        if settings["phone_set"] == "frequent":
            phones = read_deleted_phones(statistics)
        words = set(original)
        if settings["fast_words"] == "frequent":
            if baseline is None:
                raise ValueError("fast_words='frequent' needs a baseline trial, got None")
            words = set(find_frequent_deletions(baseline.get_word_pairs("fast")))
        dictionary = build_fast_pronunciations(original, phones, words)
    if settings.get("united"):
        dictionary = dictionaries.merge_dictionaries(original, dictionary)
    return dictionary
