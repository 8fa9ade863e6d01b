"""Inspect's entry point. Importing a task registers it."""

from bj_env.language import count_task, inspect_task, play_task

__all__ = ["count_task", "inspect_task", "play_task"]
