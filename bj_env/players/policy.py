"""The one type of policy. An adapter asks the user's object, and a reader reads its answers."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bj_env.errors import BlackjackError, InputError
from bj_env.observations.observers import Masks, one_by_one
from bj_env.players import remedies
from bj_env.players.answers import Choices, Doubt, Reader, WrongShape
from bj_env.text.output import quoted

LOCKSTEP = 1_024  # the episodes that a policy of batches plays at once, in an env without wrappers
_OR_FALL_BACK = ", or stand or decline there: --fallback, or fallback=True"


class Told(NamedTuple):
    """What the caller has said of a player. `as_agent` explains each."""

    settings: Mapping[str, Any] = {}  # an env's, with its name as `env`
    probabilities: bool | None = None
    fallback: bool = False
    masked: bool | None = None
    batch: bool | None = None
    name: str = "This model"
    live_env: Any = None  # an innermost env that wants just its next action


def told_of(
    observation: str | None,
    probabilities: bool | None,
    fallback: bool,
    masked: bool | None,
    batch: bool | None,
) -> Told:
    """From the words that every grader takes."""
    settings = {"observation": observation} if observation else {}
    return Told(settings, probabilities, fallback, masked, batch)


class Interface(NamedTuple):
    """What a policy meets at the outside of its env."""

    observations: spaces.Space[Any]
    actions: spaces.Space[Any]
    is_wrapped: bool = False
    is_vector: bool = False
    changes_actions: bool = False

    @property
    def action_count(self) -> int:
        """0 unless the actions are numbered from 0."""
        space = self.actions
        return int(space.n) if isinstance(space, spaces.Discrete) and not space.start else 0


class Adapter:
    """Calls one kind of object. It hands on what that returns, and chooses nothing."""

    takes_batches = True
    largest_batch = LOCKSTEP
    may_be_frozen = True  # it may be asked about every state before it plays
    state: Any = None  # as SB3 passes it
    call = remedies.Call("player(obs)")

    def __init__(self, player: Any) -> None:
        self.player = player

    def ask(self, observations: Any, masks: Masks) -> Any:
        """About a batch, or unless it `takes_batches`, about one observation."""
        raise NotImplementedError


class Policy:
    """Answers observations. Where `reads_actions` is off, the env gets its answers as they are."""

    def __init__(
        self, adapter: Adapter, interface: Interface, told: Told, *, reads_actions: bool = True
    ) -> None:
        self._adapter = adapter
        self._action_count = interface.action_count if reads_actions else 0
        self._reader = Reader(
            self._action_count, told.probabilities, told.masked, interface.is_wrapped
        )
        self._knows_how_to_stand = not interface.changes_actions
        self._may_lack = told.fallback and self._knows_how_to_stand
        self._has_reset = callable(getattr(adapter.player, "reset", None))
        self.gives_chances = bool(told.probabilities)
        self.takes_batches = adapter.takes_batches
        self.largest_batch = adapter.largest_batch
        self.may_be_frozen = adapter.may_be_frozen
        if self.gives_chances and not self._action_count:
            raise InputError("This env's actions are not numbered. Leave out probabilities=True.")

    @property
    def has_state(self) -> bool:
        return self._adapter.state is not None

    @property
    def has_memory(self) -> bool:
        """Whether it must be told when an episode starts."""
        return self._has_reset or self.has_state

    def reset(self) -> None:
        """Every row begins a new episode."""
        self._adapter.state = None
        if self._has_reset:
            self._guarded(self._adapter.player.reset, remedies.Call("player.reset()"))

    def choices(self, observations: Any, masks: Masks) -> Choices:
        """In states that it may never come to, so nothing in doubt is refused."""
        return self._read(self._answers(observations, masks), masks)

    def choices_in_turn(
        self, observations: Any, masks: Masks, are_first: Iterable[bool]
    ) -> Choices:
        """For a policy of single observations. It is reset before each episode's first."""
        answers = []
        steps = zip(one_by_one(observations), masks, are_first, strict=True)
        for observation, mask, is_first in steps:
            if is_first:
                self.reset()
            answers.append(self._kept(self._asked(observation, mask)))
        return self._read(answers, masks)

    def act(self, observations: Any, masks: Masks) -> NDArray[Any]:
        """In play: an action for each row, legal or not."""
        answers = self._answers(observations, masks)
        if (actions := self._reader.plain_actions(answers, len(masks))) is not None:
            return actions
        return self._played(self._read(answers, masks), observations)

    def act_once(self, observation: Any, mask: Masks) -> Any:
        """The same for one observation, which most often needs no arrays."""
        if self.takes_batches:
            return self.act(stacked([observation]), mask[None]).tolist()[0]
        answer = self._asked(observation, mask)
        if self._reader.is_an_action(answer):
            return int(answer)
        return self._played(self._read([answer], mask[None]), [observation]).tolist()[0]

    def refuse_doubts(self, doubts: NDArray[np.int8], name_of: Callable[[int], str]) -> None:
        """Given those of states that it comes to, and the name of each by its place."""
        lacking = np.flatnonzero(doubts == Doubt.LACKING).tolist()
        if lacking and not self._may_lack:
            names = list(dict.fromkeys(map(name_of, lacking)))
            more = f" and {len(names) - 4:,} more" if len(names) > 4 else ""
            otherwise = _OR_FALL_BACK if self._knows_how_to_stand else ""
            raise InputError(
                "The policy has no entry, or no value for a legal move, for "
                f"{'; '.join(names[:4])}{more}. Fill them in{otherwise}."
            )
        if (doubts == Doubt.MASKING).any():
            raise InputError(
                "This policy's largest number is for an illegal action, in a state that it can "
                "reach, so it has two readings. If your loop takes the best legal action, add "
                "masked=True (--masked). If it takes the plain argmax, and the env's fallback "
                "stands in, add masked=False (--no-masked)."
            )

    def _played(self, choices: Choices, observations: Any) -> NDArray[Any]:
        if np.count_nonzero(choices.doubts):
            rows = list(one_by_one(observations))
            self.refuse_doubts(choices.doubts, lambda place: quoted(rows[place]))
        return choices.actions(choices.drawn())

    def _answers(self, observations: Any, masks: Masks) -> Any:
        if self.takes_batches:
            return self._asked(observations, masks)
        return list(map(self._kept, map(self._asked, one_by_one(observations), masks)))

    def _asked(self, observations: Any, masks: Masks) -> Any:
        return self._guarded(self._adapter.ask, self._adapter.call, observations, masks)

    def _read(self, answers: Any, masks: Masks) -> Choices:
        if not self._action_count:
            return Choices.certain(np.fromiter(answers, object, len(masks)))
        try:
            return self._reader.read(answers, masks)
        except WrongShape as wrong:
            raise self._refusal(wrong) from None

    def _kept(self, answer: Any) -> Any:
        """A copy, since a policy may write its next answer over this one."""
        if not self._action_count:
            return copy.copy(answer)
        try:
            return copy.copy(self._reader.one_in_shape(answer))
        except WrongShape as wrong:
            raise self._refusal(wrong) from None

    def _refusal(self, wrong: WrongShape) -> BlackjackError:
        return remedies.wrong_answer(self._adapter.call, wrong.answer, self._action_count)

    @staticmethod
    def _guarded(function: Callable[..., Any], call: remedies.Call, *given: Any) -> Any:
        try:
            return function(*given)
        except (BlackjackError, BrokenPipeError):
            raise
        except Exception as error:  # it is the user's code that runs here
            raise remedies.failure(call, error) from error


def stacked(rows: Sequence[Any]) -> Any:
    """Observations as a vector env would give them."""
    first = rows[0]
    if isinstance(first, dict):
        return {key: stacked([row[key] for row in rows]) for key in first}
    if isinstance(first, tuple):
        return tuple(map(stacked, zip(*rows, strict=True)))
    return np.array(rows)
