"""Locates a pretrained encoder's weights: in a directory, or on the Hugging Face Hub."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from speakrate.errors import SpeakrateError

HUB_REVISIONS = {
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}
_WEIGHTS_FILE = "model.safetensors"
_REQUIRED_MODULES = "torch", "safetensors", "huggingface_hub"


@cache
def locate_encoder_weights(source: str) -> Path:
    """`source` is a key of `HUB_REVISIONS`, which is downloaded on first use, or a directory."""
    if missing_modules := [name for name in _REQUIRED_MODULES if find_spec(name) is None]:
        raise SpeakrateError(
            f"the encoder {source} needs {', '.join(missing_modules)}. In the clone of speakrate, "
            'run: pip install ".[large]". The default model does not need it.'
        )
    if source in HUB_REVISIONS:
        return _download_weights(source, HUB_REVISIONS[source])
    path = Path(source, _WEIGHTS_FILE)
    if not path.is_file():
        raise SpeakrateError(
            f"{path} does not exist. The encoder must be {', '.join(HUB_REVISIONS)}, or a "
            f"directory with a Whisper model's {_WEIGHTS_FILE}."
        )
    return path


def _download_weights(repository: str, revision: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached_path = try_to_load_from_cache(repository, _WEIGHTS_FILE, revision=revision)
    if isinstance(cached_path, str):
        return Path(cached_path)
    try:  # The client shows a progress bar on stderr.
        return Path(hf_hub_download(repository, _WEIGHTS_FILE, revision=revision))
    except Exception as error:  # The types depend on the version's HTTP client.
        raise SpeakrateError(
            f"cannot download {repository} from the Hugging Face Hub ({type(error).__name__}). "
            "Check the network and the disk space, or run `hf download "
            f"{repository} {_WEIGHTS_FILE} --revision {revision}` on another machine and copy its "
            "~/.cache/huggingface directory here. The default model needs no download."
        ) from None
