"""Gathers logs into one table of shoes and one of hands."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from bj_env.actions import DOUBLE
from bj_env.analysis.columns import NO_HAND
from bj_env.analysis.log_file import NotALogError, read_log_file
from bj_env.cards import TEN
from bj_env.errors import FileError
from bj_env.situations import ROW_TOTAL
from bj_env.text.files import StrPath, explained

_MOST_SHUFFLES = 20
_MOST_HANDS = 250  # eight decks, at two cards a hand
_USUAL_NAMES = {"hand": "hand_data.csv", "shoe": "shoe_data.csv"}


@dataclass(frozen=True)
class Logs:
    """Only the columns that all the files of a kind have are kept."""

    shoes: pd.DataFrame
    hands: pd.DataFrame | None
    files: tuple[Path, ...]


def read_logs(*paths: StrPath) -> Logs:
    """Read folders and files. A hand log stands in for its folder's shoe log if none is given."""
    found = {file.resolve(): (file, *log) for path in paths for file, log in _logs_at(Path(path))}
    if not found:
        raise FileError("Name a log, or a folder with hand_data.csv or shoe_data.csv.")
    has_shoe_log = {real.parent for real, (_, kind, _) in found.items() if kind == "shoe"}
    all_shoes, all_hands, shoes_so_far = [], [], 0
    for real, (file, kind, frame) in found.items():
        if kind == "shoe":
            all_shoes.append(_checked_shoes(frame, file))
            continue
        hands = _numbered(frame)
        hands["shoe"] += shoes_so_far
        shoes_so_far = hands["shoe"].max() + 1
        all_hands.append(hands)
        if real.parent not in has_shoe_log:
            all_shoes.append(_shoes_of(hands))

    shoes = pd.concat(all_shoes, join="inner", ignore_index=True)
    if shoes["shuffle_method"].nunique() > _MOST_SHUFFLES:
        raise FileError(f"The logs name more than {_MOST_SHUFFLES} shuffles. Check that column.")
    shoes["win_pct"] = shoes["player_win"] / shoes["total_hands"]
    shoes["win_push_pct"] = 1 - shoes["player_loss"] / shoes["total_hands"]
    hands = pd.concat(all_hands, join="inner", ignore_index=True) if all_hands else None
    return Logs(shoes, hands, tuple(file for file, _, _ in found.values()))


def _logs_at(path: Path) -> Iterator[tuple[Path, tuple[str, pd.DataFrame]]]:
    with explained("read", path):
        files = sorted(path.glob("*.[cC][sS][vV]")) if path.is_dir() else None
    if files is None:
        yield path, read_log_file(path)
        return
    usual = {kind for kind, name in _USUAL_NAMES.items() if path / name in files}
    logs = [
        (path / _USUAL_NAMES[kind], read_log_file(path / _USUAL_NAMES[kind]))
        for kind in sorted(usual)
    ]
    for file in files if len(usual) < len(_USUAL_NAMES) else ():
        try:
            if (
                file.name not in _USUAL_NAMES.values()
                and (log := read_log_file(file))[0] not in usual
            ):
                logs.append((file, log))
        except NotALogError:
            continue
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


def _numbered(hands: pd.DataFrame) -> pd.DataFrame:
    """With shoes numbered from 0, and each split hand's `start` the pair that it came from."""
    if "index" in hands:
        steps = hands["index"].diff()
        is_in_order = ((steps == 1) | (hands["index"] == 0)).iloc[1:].all()
    if "index" in hands and (is_in_order or "shoe" not in hands):
        shoe = (steps <= 0).cumsum()  # joined logs repeat their shoe numbers
    else:
        shoe = pd.factorize(hands["shoe"], sort=True)[0] if "shoe" in hands else 0
    pair = hands.get("orig_hand", pd.Series(NO_HAND, hands.index))
    hands = hands.assign(shoe=shoe, start=pair.where(pair != NO_HAND, hands["player"]))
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
