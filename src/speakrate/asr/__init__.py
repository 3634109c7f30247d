"""English word-level tools: the lexicon, the forced aligner and the word recognizer."""
