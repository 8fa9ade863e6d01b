"""An exam for language models, and rewards, with exact answers. See docs/language.md."""

from bj_env.language.exam import TRACKS, VERSION, questions
from bj_env.language.grading import Grade, grade, reward

__all__ = ["TRACKS", "VERSION", "Grade", "grade", "questions", "reward"]
