"""The one implementation of the game: a compiled state machine over one record per table.

Start reading at `round.py`. Nothing in this package is public.
"""
