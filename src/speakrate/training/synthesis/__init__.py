"""Made-up audio whose syllables are known."""
