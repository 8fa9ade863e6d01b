"""The rules as questions in plain words, and a game's exact house edge."""

from typing import Any, TypedDict

from bj_agents.trainer.places import PLACES
from bj_env import solve
from bj_env.errors import InputError, RulesError
from bj_env.rules import PRESETS, Rules


class Choice(TypedDict):
    value: Any
    label: str
    isChosen: bool


class Field(TypedDict):
    rule: str
    label: str
    choices: list[Choice]


class Group(TypedDict):
    title: str
    fields: list[Field]


class Preset(TypedDict):
    name: str
    isForResearch: bool
    isChosen: bool


class RuleForm(TypedDict):
    name: str
    words: str
    presets: list[Preset]
    groups: list[Group]
    houseEdge: float


def _either(if_false: str, if_true: str) -> dict[Any, str]:
    return {False: if_false, True: if_true}


_ALLOWED = _either("Not allowed", "Allowed")
_GROUPS: dict[str, dict[str, tuple[str, dict[Any, str]]]] = {
    "The shoe": {
        "decks": ("Decks", {**{count: str(count) for count in range(1, 9)}, "inf": "Endless"}),
        "penetration": (
            "Shuffle",
            {
                0: "Every round",
                **{share: f"Once {share:.0%} is dealt" for share in (0.5, 0.6, 0.65, 0.75, 0.85)},
            },
        ),
        "blackjack_payout": (
            "Blackjack pays",
            {1.5: "3 to 2", 1.4: "7 to 5", 1.2: "6 to 5", 1: "Even money", 2: "2 to 1"},
        ),
        "min_bet": ("Smallest bet", {chips: str(chips) for chips in (1, 5, 10, 15, 25, 50, 100)}),
        "max_bet": ("Largest bet", {"none": "No limit", 100: "100", 500: "500", 2000: "2,000"}),
    },
    "The dealer": {
        "hit_soft_17": ("On soft 17 he", _either("Stands", "Hits")),
        "dealer_peeks": ("He checks for blackjack", _either("After you play", "Before you play")),
        "dealer_blackjack_takes": (
            "If after, it takes",
            {
                "all": "Every bet",
                "original": "Only the first bet",
                "original-and-busted": "First and bust bets",
            },
        ),
        "dealer_wins_blackjack_tie": ("Two blackjacks", _either("Push", "Dealer wins")),
        "insurance": ("Insurance", _either("Not offered", "Offered")),
    },
    "Doubling and giving up": {
        "double_on": (
            "Double on",
            {"any": "Any total", "9-11": "9 to 11", "10-11": "10 or 11", "none": "Nothing"},
        ),
        "double_on_any_cards": ("Double with", _either("Two cards", "Any number")),
        "double_after_split": ("Double after a split", _ALLOWED),
        "surrender": (
            "Surrender",
            {
                "none": "Not allowed",
                "late": "Late",
                "early": "Early",
                "early-ten": "Early, but not v ace",
            },
        ),
    },
    "Splitting and extras": {
        "max_hands": ("Split to", {1: "No splitting", 2: "2 hands", 3: "3 hands", 4: "4 hands"}),
        "resplit_aces": ("Split aces again", _ALLOWED),
        "hit_split_aces": ("Hit split aces", _ALLOWED),
        "charlie": (
            "Charlie: so many cards win",
            {"none": "No such rule", 5: "5 cards", 6: "6 cards", 7: "7 cards"},
        ),
    },
}
_FIELDS = {rule: asked for fields in _GROUPS.values() for rule, asked in fields.items()}


def with_one_rule(rules: Rules, rule: str, value: Any) -> Rules:
    """A choice that does not fit the other rules is refused in the form's own words."""
    if rule not in _FIELDS or value not in list(_FIELDS[rule][1]) or _fits(rules, {rule: value}):
        return rules.replace(**{rule: value})
    label, choices = _FIELDS[rule]
    refusal = f"“{label}: {choices[value]}” does not fit the other rules."
    for other, (other_label, other_choices) in _FIELDS.items():
        for other_value, words in other_choices.items():
            if other != rule and _fits(rules, {rule: value, other: other_value}):
                raise InputError(f"{refusal} First set “{other_label}” to “{words}”.")
    raise InputError(f"{refusal} Start from another preset.")


def _fits(rules: Rules, changes: dict[str, Any]) -> bool:
    try:
        rules.replace(**changes)
    except RulesError:
        return False
    return True


def rule_form(rules: Rules) -> RuleForm:
    own = rules.as_dict()
    groups: list[Group] = [
        {
            "title": title,
            "fields": [_field(rule, *asked, own[rule]) for rule, asked in fields.items()],
        }
        for title, fields in _GROUPS.items()
    ]
    return {
        "name": rules.plain_name(),
        "words": rules.describe(),
        "presets": [
            Preset(
                name=name, isForResearch=name not in PLACES, isChosen=Rules.preset(name) == rules
            )
            for name in PRESETS
        ],
        "groups": groups,
        "houseEdge": -solve(rules).basic_ev,
    }


def _field(rule: str, label: str, choices: dict[Any, str], value: Any) -> Field:
    """A value that came from a file, and is none of the usual ones, is offered too."""
    listed: list[Choice] = [
        {"value": each, "label": words, "isChosen": each == value}
        for each, words in choices.items()
    ]
    if not any(each["isChosen"] for each in listed):
        listed.append({"value": value, "label": _in_words(rule, value), "isChosen": True})
    return {"rule": rule, "label": label, "choices": listed}


def _in_words(rule: str, value: Any) -> str:
    if rule != "penetration":
        return str(value)
    shares = value if isinstance(value, list) else [value]
    return f"Once {' to '.join(f'{share:.0%}' for share in shares)} is dealt"
