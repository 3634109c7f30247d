"""Stages that process a whole corpus. Each reads and writes directories."""
