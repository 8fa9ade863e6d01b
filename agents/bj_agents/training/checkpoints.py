"""What the torch learners need in order to stop and go on."""

from typing import Any

import torch

from bj_agents.trained_policies import Tensors


def torch_state(network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> Tensors:
    state = {f"policy/{name}": value.numpy() for name, value in network.state_dict().items()}
    for number, moments in optimiser.state_dict()["state"].items():
        state |= {f"adam/{number}/{name}": value.numpy() for name, value in moments.items()}
    return state


def restore_torch(
    network: torch.nn.Module, optimiser: torch.optim.Optimizer, state: Tensors
) -> None:
    weights: dict[str, Any] = {}
    saved = optimiser.state_dict()
    for key, value in state.items():
        part, *names = key.split("/")
        if part == "policy":
            weights[names[0]] = torch.tensor(value)
        else:
            saved["state"].setdefault(int(names[0]), {})[names[1]] = torch.tensor(value)
    network.load_state_dict(weights)
    optimiser.load_state_dict(saved)
