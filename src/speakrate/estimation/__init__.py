"""Inputs to rows of measures: shared by the command line and the Python API."""
