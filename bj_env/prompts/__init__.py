"""A table in words for a language model, and the move in its reply."""
