"""Compiled code that drives the kernel: episodes, runs, strategies, and what they record.

Nothing here is a rule of the game, and nothing is public.
"""
