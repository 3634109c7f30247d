"""State scores to class sequences."""
