"""Whole systems that turn audio into syllable nuclei."""
