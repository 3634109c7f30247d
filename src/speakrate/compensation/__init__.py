"""Siegler's fast-speech compensation (chapter 5), applied to PocketSphinx's US English model."""
