"""Who sits where. At a `LONE_TABLE`, the compiler knows each answer and works nothing out."""

from bj_env.compiling import inlined, int64, unsigned
from bj_env.kernel.state import Record


@inlined
def is_lone(table: Record) -> bool:
    return len(table.seats) == 1


@inlined
def seat_count(table: Record) -> int:
    return 1 if is_lone(table) else int64(table.seat_count)


@inlined
def seat_of(table: Record, hand: Record) -> Record:
    return table.seats[unsigned(0 if is_lone(table) else hand.seat)]


@inlined
def player_of(table: Record, hand: Record) -> int:
    return unsigned(0 if is_lone(table) else seat_of(table, hand).player)
