"""Rates, rhythm and scores."""
