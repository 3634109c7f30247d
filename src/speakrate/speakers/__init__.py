"""Whose speech is whose: channel selection, crosstalk, background speech and turns."""
