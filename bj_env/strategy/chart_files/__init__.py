"""Reads chart files. Start at `reader.py`."""
