"""A study as `bj simulate` writes it with --json and --csv. Bankrolls are in chips."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from bj_agents.forecasts import Earnings
from bj_agents.studies import Offer, Shortfall, Study, ramp_notes, walking_minutes
from bj_env.counting.system import ramp_as_typed, ramp_text
from bj_env.simulation import SweepRow, Trips

Json = dict[str, Any]

_OF_A_RAMP = (
    *("ev", "sd", "score", "margins", "win_per_hour", "win_per_hour_margin", "after_hours"),
    *("bankroll_needed", "risk_of_ruin", "rounds_per_hour", "others"),
)


def of_study(found: Study, hours: Sequence[float], *, by_count: bool) -> Json:
    own = found.own
    best = found.recommended
    written = _figures(own.earnings, hours, None if best else found.trips)
    if best and found.trips:
        written["ruin"] = _ruin(best.earnings, best.earnings.result.ev, found.trips)
    written["learnt_luck_free"] = own.seat.player.learnt_luck_free
    if own.ramp is not None:
        written |= _ramp(own) | {"ramp_notes": list(ramp_notes(own.seat))}
    if by_count:
        written["by_count"] = [dataclasses.asdict(row) for row in own.earnings.result.by_count]
    if (minutes := walking_minutes(own)) is not None:
        written["leave_minutes"] = minutes
    return written | _advice(found, hours)


def of_row(number: int, row: SweepRow, found: Study, hours: Sequence[float]) -> Json:
    """Its figures are those of the ramp that is compared, and its seed gives the single run."""
    offer = found.compared
    return {
        "row": number,
        **row.changes,
        **_figures(offer.earnings, hours),
        **(_offer(offer, found, hours) if found.ramps else _ramp(offer)),
        **_advice(found, hours),
        "ramp_kind": offer.kind,
        "seed": found.own.earnings.result.seed,
        "differs_from": " ".join(str(other + 1) for other in row.differs_from),
    }


def _advice(found: Study, hours: Sequence[float]) -> Json:
    written: Json = {}
    if found.ramps:
        written["ramps"] = {
            kind: offer and _offer(offer, found, hours) for kind, offer in found.ramps.items()
        }
        written["recommended"] = found.recommended and _offer(found.recommended, found, hours)
    if found.shortfall is not None:
        written["what_would_do"] = _what_would_do(found.shortfall, found, hours)
    return written


def _what_would_do(shortfall: Shortfall, found: Study, hours: Sequence[float]) -> Json:
    offers = [*shortfall.remedies.items(), ("best", shortfall.best)]
    remedies = {kind: offer and _offer(offer, found, hours) for kind, offer in offers}
    return {"bankroll": shortfall.bankroll, **remedies}


def _offer(offer: Offer, found: Study, hours: Sequence[float]) -> Json:
    figures = _figures(offer.earnings, hours)
    plan = offer.seat.plan
    return {
        "spread": found.spread,
        "ramp_kind": offer.kind,
        **_ramp(offer),
        "leave_below": plan and plan.leave_below,
        "two_hands_from": plan and plan.two_hands_from,
        **{key: figures.get(key) for key in _OF_A_RAMP},
    }


def _ramp(offer: Offer) -> Json:
    """Either means the same as `--ramp`."""
    if offer.ramp is None:
        return {}
    return {
        "ramp": ramp_text(offer.ramp),
        "ramp_in_chips": ramp_as_typed(offer.ramp, offer.seat.rules.min_bet, offer.seat.currency),
    }


def _figures(earnings: Earnings, hours: Sequence[float], trips: Trips | None = None) -> Json:
    result = earnings.result
    written: Json = result.as_dict() | {
        "others": earnings.others,
        "rounds_per_hour": earnings.rounds_per_hour,
        "win_per_hour": earnings.win_per_hour,
        "win_per_hour_margin": earnings.margin,
        "sd_per_hour": earnings.sd_per_hour,
        "n0_hours": earnings.n0_hours,
        "n0_hours_margin": earnings.n0_hours_margin,
        "after_hours": [each._asdict() for each in map(earnings.after, hours) if each],
    }
    if result.ev is not None and result.sd:
        written["risk"] = earnings.accepted_risk
        for each in filter(None, (written, written["raw"], written["luck_free"])):
            each["bankroll_needed"] = earnings.bankroll_needed_at(each["ev"])
            if earnings.bankroll is not None:
                each["risk_of_ruin"] = earnings.risk_at(each["ev"])
            if trips is not None:
                each["ruin"] = _ruin(earnings, each["ev"], trips)
    return written


def _ruin(earnings: Earnings, ev: float | None, trips: Trips) -> Json:
    return {
        "bankroll": earnings.bankroll,
        "ever": earnings.risk_at(ev),
        "trip_rounds": trips.rounds,
        "in_a_trip": earnings.risk_at(ev, trips.rounds),
        "trips": trips.trips,
        "ruined": trips.ruined,
        "simulated": trips.risk,
        "simulated_se": trips.risk_se,
        "simulated_interval": trips.risk_interval,
    }
