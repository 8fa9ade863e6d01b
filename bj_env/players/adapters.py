"""How a function, a torch module and a model are called. `q_tables` has the adapter of tables."""

import sys
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bj_env.errors import AgentError, InputError
from bj_env.observations.layout import without_stack
from bj_env.observations.observers import Masks
from bj_env.players.policy import LOCKSTEP, Adapter, Interface
from bj_env.players.remedies import TENSOR, Call, described, line_for, refusal
from bj_env.players.signatures import (
    OBSERVATION_NAMES,
    Function,
    is_mask,
    parameters,
    required,
    takes_mask,
)

_MOST_ONE_HOT_NUMBERS = 2**22  # SB3 widens each discrete observation to a one-hot row
_ON_ONE_OBSERVATION = "player.eval()(torch.tensor(obs).float())", "player.eval()(torch.tensor(obs))"
_AS_A_MODEL = (
    "`types.SimpleNamespace(predict=lambda obs, state: player.eval()(torch.tensor(obs), state))`"
)
_AS_AN_OBJECT = "an object whose __call__(obs) keeps that, and whose reset() forgets it"


class FunctionAdapter(Adapter):
    """A function of one observation or of a batch, with or without the mask."""

    may_be_frozen = False  # what it closes over is the user's own, so a run only plays it

    def __init__(self, function: Function, *, takes_batches: bool) -> None:
        super().__init__(function)
        self.takes_batches = takes_batches
        listed = parameters(function)
        has_any_number = any(each.kind is each.VAR_POSITIONAL for each in listed)
        self._takes_mask = takes_mask(function) or has_any_number
        self.call = self._described()

    def ask(self, observations: Any, masks: Masks) -> Any:
        return self.player(observations, masks) if self._takes_mask else self.player(observations)

    def _described(self) -> Call:
        function = self.player
        others = required(function)[1:]
        instead = []
        if others == ["info"]:
            instead.append('player(obs, {"action_mask": mask})')
        elif others and not is_mask(others[0]):
            names = required(function)
            seen = next((name for name in names if name in OBSERVATION_NAMES), names[0])
            instead.append(
                f"player({', '.join('obs' if name == seen else name for name in names)})"
            )
        elif self._takes_mask and not takes_mask(function):  # as a decorator's *args does
            instead.append("player(obs)")
        if is_torch_module(getattr(function, "__self__", None)):
            instead.append(f"player({TENSOR})")
        note = "If it takes a batch, add batch=True."
        if self.takes_batches:
            note = "It was given a batch. If it takes one observation, add batch=False."
        if getattr(function, "__name__", "") == "predict" and hasattr(function, "__self__"):
            note = "If it is the predict of an SB3 model, give the model itself."
        memory = _AS_AN_OBJECT if len(parameters(function)) > 1 + self._takes_mask else ""
        made = "player(obs, mask)" if self._takes_mask else "player(obs)"
        return Call(made, tuple(map(line_for, instead)), memory, note)


class ModuleAdapter(Adapter):
    """A torch module, in eval mode. Its `forward` takes a batch as a tensor, and perhaps masks."""

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        written = getattr(module, "_orig_mod", module)  # torch.compile hides its arguments
        self._takes_mask = takes_mask(written.forward)
        self._has_embedding = any(type(part).__name__ == "Embedding" for part in module.modules())
        mask = ", torch.tensor(np.array([mask])).bool()" if self._takes_mask else ""
        others = [each.name for each in parameters(written.forward)[1:]]
        self.call = Call(
            f"player.eval()({TENSOR}{mask})",
            tuple(map(line_for, _ON_ONE_OBSERVATION)),
            "" if all(map(is_mask, others)) else _AS_A_MODEL,
        )

    def ask(self, observations: Any, masks: Masks) -> Any:
        import torch

        module = self.player
        modes = {part: part.training for part in module.modules()}
        try:
            with torch.no_grad():
                given = [self._as_tensor(observations)]
                if self._takes_mask:
                    given.append(self._as_tensor(masks).bool())
                output = module.eval()(*given)
        finally:
            for part, was_training in modes.items():
                part.training = was_training
        if not isinstance(output, torch.Tensor):
            return tuple(output) if isinstance(output, list) else output
        numbers = (output.double() if output.is_floating_point() else output).cpu().numpy()
        if _is_a_softmax_over_rows(numbers):
            what_it_did = "This module takes its softmax over the rows of a batch, as dim=0 does."
            raise AgentError(refusal(what_it_did, self.call.instead[:1]))
        return numbers

    def _as_tensor(self, batch: Any) -> Any:
        import torch

        if isinstance(batch, dict):
            return {key: self._as_tensor(part) for key, part in batch.items()}
        weights = next(self.player.parameters(), torch.zeros(()))
        rows = np.stack(batch, 1) if isinstance(batch, tuple) else batch
        tensor = torch.as_tensor(rows, device=weights.device)
        if self._has_embedding and not tensor.is_floating_point():
            return tensor
        return tensor.to(weights.dtype) if tensor.ndim > 1 else tensor.to(weights.dtype)[:, None]


def _is_a_softmax_over_rows(numbers: NDArray[Any]) -> bool:
    if numbers.ndim != 2 or len(numbers) == 1:
        return False
    shares = np.exp(numbers) if numbers.max() <= 0 else numbers
    return bool(np.abs(shares.sum(axis=0) - 1).max() < 1e-4)


class ModelAdapter(Adapter):
    """Anything with SB3's `predict`: its greedy actions, or the chances by which it samples."""

    call = Call(
        "player.predict(np.array([obs]))[0]",
        tuple(
            map(line_for, ["player.predict(np.reshape(obs, (1, -1)))[0]", "player.predict(obs)"])
        ),
    )

    def __init__(
        self,
        model: Any,
        interface: Interface,
        *,
        probabilities: bool,
        normaliser: Any,
        sees_no_chips: bool,
    ) -> None:
        super().__init__(model)
        self._probabilities = probabilities
        self._normaliser = normaliser
        self._sees_no_chips = sees_no_chips
        self._keywords = _keywords_of(model.predict)
        if isinstance(interface.observations, spaces.Discrete):
            rows = _MOST_ONE_HOT_NUMBERS // int(interface.observations.n)
            self.largest_batch = min(max(rows, 1), LOCKSTEP)

    def ask(self, observations: Any, masks: Masks) -> Any:
        if self._sees_no_chips:
            observations = without_stack(observations)
        if self._normaliser is not None:
            observations = self._normaliser.normalize_obs(observations)
        policy = getattr(self.player, "policy", self.player)
        if self._probabilities and hasattr(policy, "get_distribution"):
            return _chances_of(policy, observations, masks)
        answers = self._predicted(observations, masks)
        if not self._probabilities or np.ndim(answers) > 1:
            return answers
        if not hasattr(self.player, "exploration_rate"):
            raise _gives_no_chances()
        count = self.player.action_space.n  # DQN explores among all actions, legal or not
        greedy = np.eye(count)[answers]
        return greedy + self.player.exploration_rate * (1 / count - greedy)

    def _predicted(self, observations: Any, masks: Masks) -> Any:
        offered = {
            "state": self.state,
            "episode_start": np.full(len(masks), self.state is None),
            "deterministic": True,
            "action_masks": masks.astype(bool),
        }
        given = {name: value for name, value in offered.items() if name in self._keywords}
        returned = self.player.predict(observations, **given)
        if not (isinstance(returned, tuple) and len(returned) == 2):
            what_it_did = f"Its predict returned {described(returned)}, and not (actions, state)."
            raise AgentError(refusal(what_it_did, self.call.instead))
        answers, self.state = returned
        return [answers] if np.isscalar(answers) else answers


def _chances_of(policy: Any, observations: Any, masks: Masks) -> NDArray[Any]:
    if hasattr(policy, "lstm_actor"):
        raise _gives_no_chances()
    policy.set_training_mode(False)
    tensor = policy.obs_to_tensor(observations)[0]
    is_maskable = "action_masks" in _keywords_of(policy.get_distribution)
    found = policy.get_distribution(tensor, *[masks.astype(bool)] * is_maskable)
    return np.asarray(found.distribution.probs.detach().cpu().numpy())


def _gives_no_chances() -> InputError:
    return InputError(
        "This model gives no probabilities by observation. Leave out probabilities=True."
    )


def _keywords_of(method: Function) -> tuple[str, ...]:
    listed = parameters(method)
    takes_any = any(each.kind is each.VAR_KEYWORD for each in listed)
    return *(each.name for each in listed), *["deterministic"] * takes_any


def is_torch_module(player: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(player, torch.nn.Module)
