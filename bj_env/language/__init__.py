"""An exam for language models, and rewards, with exact answers. See docs/language.md."""

from bj_env.language.answers import Reply
from bj_env.language.counting import Conversation, Shoe, count_shoes
from bj_env.language.counting_score import CountScore, score_bets
from bj_env.language.exam import TRACKS, VERSION, questions
from bj_env.language.grading import Grade, grade, reward
from bj_env.language.tool_env import ToolEnv, deals
from bj_env.prompts.replies import read, second_asking

__all__ = [
    "TRACKS",
    "VERSION",
    "Conversation",
    "CountScore",
    "Grade",
    "Reply",
    "Shoe",
    "ToolEnv",
    "count_shoes",
    "deals",
    "grade",
    "questions",
    "read",
    "reward",
    "score_bets",
    "second_asking",
]
