"""An exam for language models, and rewards, with exact answers. See docs/language.md."""

from bj_env.language.answers import Reply
from bj_env.language.exam import TRACKS, VERSION, questions
from bj_env.language.grading import Grade, grade, reward
from bj_env.prompts.replies import read, second_asking

__all__ = [
    "TRACKS",
    "VERSION",
    "Grade",
    "Reply",
    "grade",
    "questions",
    "read",
    "reward",
    "second_asking",
]
