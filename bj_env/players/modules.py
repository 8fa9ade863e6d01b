"""Torch modules as policies."""

import sys
from typing import Any

import numpy as np

from bj_env.errors import AgentError, InputError
from bj_env.observations.observers import Masks
from bj_env.players.functions import required
from bj_env.players.policies import Policy, best_legal

SAY_IF_MASKED = (
    "This module's largest output is an illegal action in a state that it can reach, so it has two "
    "readings. If it was trained with masks, add masked=True (--masked) to play its best legal "
    "action. If not, add masked=False (--no-masked) to play its argmax, with the env's fallback."
)


def is_torch_module(player: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(player, torch.nn.Module)


class ModulePolicy(Policy):
    """It gives action values, logits or probabilities, or a distribution of actions."""

    def __init__(self, module: Any, *, probabilities: bool, masked: bool) -> None:
        self._module = module
        self._probabilities = probabilities
        self._masked = masked
        self._takes_mask = len(required(module.forward)) == 2

    def batch(self, observations: Any, masks: Masks) -> Any:
        outputs = self._outputs(observations, masks)
        if outputs.ndim == 1:  # it has chosen for itself
            return outputs.astype(np.int64) if (outputs % 1 == 0).all() else outputs
        if self._masked and outputs.shape != masks.shape:
            raise InputError(
                f"The module gives {outputs.shape[-1]} numbers, and the env's mask has "
                f"{masks.shape[1]}. A wrapper that changes the actions needs an "
                "action_masks() of its own. Or play the plain argmax: masked=False."
            )
        if not self._probabilities:
            return best_legal(outputs, masks if self._masked else np.ones(outputs.shape, np.int8))
        if not self._masked:
            return outputs
        legal = outputs * masks
        legal = np.where(legal.any(axis=1, keepdims=True), legal, masks)
        return legal * outputs.sum(axis=1, keepdims=True) / legal.sum(axis=1, keepdims=True)

    def _outputs(self, observations: Any, masks: Masks) -> Any:
        import torch

        module = self._module
        modes = {part: part.training for part in module.modules()}
        try:
            with torch.no_grad():
                given = [self._as_tensor(observations)]
                if self._takes_mask:
                    given.append(self._as_tensor(masks).bool())
                output = module.eval()(*given)
                output = output[0] if isinstance(output, tuple) else output
                return getattr(output, "probs", output).cpu().double().numpy()
        except Exception as error:  # it is the user's code that runs here
            raise AgentError(
                f"The module failed on a batch of observations ({type(error).__name__}: {error}). "
                "Its forward must take a tensor, and perhaps the mask, and give a number for each "
                "action. Otherwise give a function that calls it, and returns the action."
            ) from error
        finally:
            for part, was_training in modes.items():
                part.training = was_training

    def _as_tensor(self, batch: Any) -> Any:
        import torch

        if isinstance(batch, dict):
            return {key: self._as_tensor(part) for key, part in batch.items()}
        weights = next(self._module.parameters(), torch.zeros(()))
        rows = np.stack(batch, 1) if isinstance(batch, tuple) else batch
        tensor = torch.as_tensor(rows, device=weights.device)
        has_embedding = any(isinstance(part, torch.nn.Embedding) for part in self._module.modules())
        if has_embedding and not tensor.is_floating_point():
            return tensor
        return tensor.to(weights.dtype) if tensor.ndim > 1 else tensor.to(weights.dtype)[:, None]
