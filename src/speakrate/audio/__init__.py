"""Recordings as streams of samples."""
