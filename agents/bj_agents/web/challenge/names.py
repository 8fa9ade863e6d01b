"""What a guest may be called."""

import unicodedata
from collections.abc import Iterable

from bj_env import limits
from bj_env.errors import InputError
from bj_env.text.output import quoted

# The zero-width non-joiner and joiner, which Persian and Indic names are spelt with.
_WITHOUT_JOINERS = str.maketrans("", "", "\u200c\u200d")
_WITHOUT_DIRECTION_MARKS = str.maketrans("", "", "\u200e\u200f\u061c")  # as a pasted list has


def free_names(typed: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Each with its spaces tidied. Raises `InputError` for the first that is unfit or taken."""
    looks = set(map(_look, taken))
    names = [" ".join(each.translate(_WITHOUT_DIRECTION_MARKS).split()) for each in typed]
    for name in names:
        look = _look(name)
        if not (look and look.isprintable() and len(name) <= limits.NAME_LENGTH):
            raise InputError(
                f"{quoted(name)} will not do. "
                f"Give a name of 1 to {limits.NAME_LENGTH} ordinary characters."
            )
        if look in looks:
            raise InputError(f"The name '{name}' is taken. Choose another, or add an initial.")
        looks.add(look)
    return names


def _look(name: str) -> str:
    """The same for names that a reader could not tell apart."""
    return unicodedata.normalize("NFKC", name.translate(_WITHOUT_JOINERS)).casefold().strip()
