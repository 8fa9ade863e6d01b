"""Gathers logs into one table of shoes and one of hands."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from bj_env.analysis.columns import NO_HAND
from bj_env.analysis.log_file import LogFile, NoRowsError, NotALogError, read_log_file
from bj_env.analysis.runs import repeated, setups_of
from bj_env.errors import FileError
from bj_env.rules.actions import DOUBLE
from bj_env.rules.cards import TEN
from bj_env.rules.decisions import ROW_TOTAL
from bj_env.simulation.logs import HAND_FILE, SHOE_FILE
from bj_env.text.files import StrPath, explained
from bj_env.text.output import counted

_MOST_SHUFFLES = 20
_MOST_HANDS = 250  # eight decks, at two cards a hand
_LEAST_IN_ORDER = 0.99  # of the rows: a few may have been deleted
_TELLING_COLUMNS = 12  # with fewer, different shoes often look alike
_ROW_WORTH = 2  # a shoe's row tells about as much as half of its hands do
_USUAL_NAMES = {"hand": HAND_FILE, "shoe": SHOE_FILE}
_COMPARED = {
    "total_hands": "hands",
    "player_win": "wins",
    "player_loss": "losses",
    "net": "net chips",
}


@dataclass(frozen=True)
class Logs:
    """Logs as data frames. Only the columns that all the files of a kind have are kept.

    Attributes:
        shoes: A row for each.
        hands: A row for each, if there is a log of them.
        files: Those that were read.
        knows_shoes: If not, a row of `shoes` may hold a whole file's hands.
        notes: On what was dropped or disagrees. Each is also a warning.
    """

    shoes: pd.DataFrame
    hands: pd.DataFrame | None
    files: tuple[Path, ...]
    knows_shoes: bool
    notes: tuple[str, ...] = ()


def read_logs(*paths: StrPath) -> Logs:
    """Read logs, ours or another program's.

    Args:
        *paths: Folders and files. A hand log stands in for its folder's shoe log if none is given.

    Returns:
        All of them together.

    Raises:
        FileError: One is no log, or is damaged. The message names the place.
    """
    notes: list[str] = []
    found = {
        file.resolve(): (file, *log) for path in paths for file, log in _logs_at(Path(path), notes)
    }
    if not found:
        raise FileError("Name a log, or a folder with hand_data.csv or shoe_data.csv.")
    has_shoe_log = {real.parent for real, (_, kind, *_) in found.items() if kind == "shoe"}
    all_shoes = []
    all_hands = []
    shoes_so_far = 0
    knows_shoes = True
    by_folder: dict[Path, dict[str, list[pd.DataFrame]]] = {}
    for real, (file, kind, frame, own_notes) in found.items():
        notes += own_notes
        beside = by_folder.setdefault(real.parent, {"hand": [], "shoe": []})[kind]
        if kind == "shoe":
            numbers = frame.pop("index") if "index" in frame else pd.Series(-1, frame.index)
            all_shoes.append(_checked_shoes(frame, file).assign(setup=setups_of(numbers, file)))
            beside.append(all_shoes[-1])
            continue
        numbers = _shoe_numbers(frame)
        setups = setups_of(frame.get("shoe", pd.Series(-1, frame.index)), file)
        if numbers is None:  # then its rounds cannot be told apart either
            frame = frame.drop(columns="round", errors="ignore")
        hands = _with_starts(frame.assign(shoe=0 if numbers is None else numbers))
        hands["shoe"] += shoes_so_far
        shoes_so_far = hands["shoe"].max() + 1
        all_hands.append(hands)
        beside.append(_shoes_of(hands).assign(setup=setups.groupby(hands["shoe"]).first()))
        if real.parent not in has_shoe_log:
            all_shoes.append(beside[-1])
            knows_shoes &= numbers is not None

    shoes = pd.concat(all_shoes, join="inner", ignore_index=True)
    if shoes["shuffle_method"].nunique() > _MOST_SHUFFLES:
        raise FileError(f"The logs name more than {_MOST_SHUFFLES} shuffles. Check that column.")
    shoes["win_pct"] = shoes["player_win"] / shoes["total_hands"]
    shoes["win_push_pct"] = 1 - shoes["player_loss"] / shoes["total_hands"]
    hands = pd.concat(all_hands, join="inner", ignore_index=True) if all_hands else None
    if knows_shoes:
        shoes, hands = _once_each(shoes, hands, notes)
    if (setups := shoes["setup"].nunique()) > 1:
        notes.append(
            f"These logs are of {setups} different players or games. Most figures pool them."
        )
    else:
        del shoes["setup"]
    for folder, kinds in by_folder.items():
        notes += _disagreement(folder, kinds["hand"], kinds["shoe"])
    for note in notes:
        warnings.warn(note, stacklevel=2)
    files = tuple(file for file, *_ in found.values())
    return Logs(shoes, hands, files, knows_shoes, tuple(notes))


def _once_each(
    shoes: pd.DataFrame, hands: pd.DataFrame | None, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    if shoes.shape[1] >= _TELLING_COLUMNS:
        told = shoes.drop(columns="setup")
        is_repeat = repeated(
            told, shoes.index.to_series(), shoes["total_hands"].mean() / _ROW_WORTH
        )
        if is_repeat.any():
            notes.append(
                f"{counted(is_repeat.sum(), 'shoe')} of {len(shoes):,} repeat earlier ones, as "
                "when a seed is used again. Each is counted once."
            )
        shoes = shoes[~is_repeat].reset_index(drop=True)
    if hands is not None:
        is_repeat = repeated(
            hands.drop(columns="shoe"), hands["shoe"], len(hands) / hands["shoe"].nunique()
        )
        hands = hands[~is_repeat].reset_index(drop=True)
    return shoes, hands


def _disagreement(
    folder: Path, from_hands: list[pd.DataFrame], from_shoes: list[pd.DataFrame]
) -> Iterator[str]:
    if not from_hands or not from_shoes:
        return
    by_hand, by_shoe = (pd.concat(each, join="inner") for each in (from_hands, from_shoes))
    for column, name in _COMPARED.items():
        if column in by_hand and column in by_shoe:
            one, other = (round(each[column].sum(), 2) for each in (by_hand, by_shoe))
            if one != other:
                yield (
                    f"The logs in {folder.name} disagree: the hand log has {one:,} {name} and the "
                    f"shoe log {other:,}. Figures by shoe come from the shoe log. To use the hand "
                    "log for everything, name only that file."
                )
                return


def _logs_at(path: Path, notes: list[str]) -> Iterator[tuple[Path, LogFile]]:
    with explained("read", path):
        files = sorted(path.glob("*.[cC][sS][vV]")) if path.is_dir() else None
    if files is None:
        yield path, read_log_file(path)
        return
    usual = {kind for kind, name in _USUAL_NAMES.items() if path / name in files}
    logs = []
    empty = []
    for file in (path / _USUAL_NAMES[kind] for kind in sorted(usual)):
        try:
            logs.append((file, read_log_file(file)))
        except NoRowsError as error:  # a kill during the first write leaves only the other log
            empty.append(error)
    if empty and not logs:
        raise empty[0]
    notes += (f"{error} It is left out." for error in empty)
    passed_over: NotALogError | None = None
    if len(usual) < len(_USUAL_NAMES):
        for file in files:
            try:
                if (
                    file.name not in _USUAL_NAMES.values()
                    and (log := read_log_file(file)).kind not in usual
                ):
                    logs.append((file, log))
            except NotALogError as error:
                passed_over = passed_over or error
    if not logs and passed_over:
        raise FileError(f"{path} holds no log. {passed_over}")
    if not logs:
        raise FileError(f"{path} holds no log. `bj simulate --shoes 1000 --log {path}` writes one.")
    yield from logs


def _checked_shoes(shoes: pd.DataFrame, file: Path) -> pd.DataFrame:
    hands = shoes["player_win"] + shoes["player_loss"] + shoes["push"]
    is_wrong = (hands == 0) | (hands != shoes.get("total_hands", hands))
    if is_wrong.any():
        raise FileError(
            f"{file}, row {is_wrong.idxmax()}: wins, losses and pushes must add up to "
            "total_hands, which must be 1 or more."
        )
    if (is_too_long := hands > _MOST_HANDS).any():
        raise FileError(
            f"{file}, row {is_too_long.idxmax()}: no shoe holds that many hands. "
            "If it is a row of totals, remove it."
        )
    return shoes.assign(total_hands=hands, shuffle_method=shoes.get("shuffle_method", "unnamed"))


def _shoe_numbers(hands: pd.DataFrame) -> pd.Series | None:
    """From 0. None if nothing shows where a shoe begins, as when the rows were sorted."""
    # The index comes first, because logs that were joined repeat their shoe numbers.
    if "index" in hands:
        index = hands["index"]
        is_in_order = (index.diff() == 1) | (index == index.min())
        numbers = (index.diff() <= 0).cumsum()
        least_in_order = 1 if "shoe" in hands else _LEAST_IN_ORDER
        is_whole = (~is_in_order.iloc[1:]).sum() <= (1 - least_in_order) * len(hands)
        if is_whole and numbers.value_counts().max() <= _MOST_HANDS:
            return numbers
    return hands["shoe"].rank(method="dense").astype(int) - 1 if "shoe" in hands else None


def _with_starts(hands: pd.DataFrame) -> pd.DataFrame:
    """With each split hand's `start` the pair that it came from."""
    pair = hands.get("orig_hand", pd.Series(NO_HAND, hands.index))
    hands = hands.assign(start=pair.where(pair != NO_HAND, hands["player"]))
    hands["is_split"] = hands.get("is_split", pair != NO_HAND)
    if {"round", "bet", "net"} <= set(hands):
        hands["opens_seat"] = ~(
            hands["is_split"] & hands.duplicated(["shoe", "round", "start", "is_split"])
        )
    return hands


def _shoes_of(hands: pd.DataFrame) -> pd.DataFrame:
    won = hands["outcome"] == "win"
    marks = {
        "player_win": won,
        "player_loss": hands["outcome"] == "loss",
        "push": hands["outcome"] == "push",
        "total_hands": 1,
        "player_bj": (ROW_TOTAL[hands["player"]] == 21) & ~hands["is_split"],
        "dealer_ten_up": hands["dealer_up"] == TEN,
    }
    if "move" in hands:
        marks["doubles_won"] = won & (hands["move"] == DOUBLE)
    if "dealer_outcome" in hands:
        marks["dealer_bust"] = hands["dealer_outcome"] == "bust"
        marks["dealer_draw"] = hands["dealer_outcome"] == "draw"
    if "opens_seat" in hands:
        marks |= {"wagered": hands["bet"] * hands["opens_seat"], "net": hands["net"]}
    shuffles = hands["shuffle"].groupby(hands["shoe"]).first() if "shuffle" in hands else "unnamed"
    return pd.DataFrame(marks).groupby(hands["shoe"]).sum().assign(shuffle_method=shuffles)
