"""Defaults shared by the command line and the Python API. `--help` must not import NumPy."""

DEFAULT_MODEL = "hybrid"
MINIMUM_PAUSE = 0.3
PHONES_IN_WINDOW = 3
