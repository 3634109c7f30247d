"""Feature frames to state scores."""
