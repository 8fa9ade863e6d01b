"""What a player would do now in an env that someone else is stepping."""

from typing import Any

from bj_env.errors import InputError
from bj_env.game.views import View
from bj_env.kernel.state import Records
from bj_env.observations.observers import Observer
from bj_env.players.answers import fallback_in
from bj_env.players.player import ResolvedPlayer
from bj_env.players.policy import Told
from bj_env.players.policy_agent import opens_an_episode
from bj_env.players.resolving import Player, resolve_player
from bj_env.rules.actions import MOVES


def actions_of(player: Player, env: Any, views: list[View], raw_obs: Records) -> list[int]:
    """A legal action for each table of an innermost env. A policy gets that env's observations."""
    observer: Observer = env._observer
    told = Told(live_env=env)
    by_game = {
        rules: resolve_player(player, rules, told) for rules in {view.rules for view in views}
    }
    resolved = by_game[views[0].rules]
    agent = resolved.policy
    if agent is None or agent.wrapped or not _sees_alike(agent.observer, observer):
        return [int(by_game[view.rules].act(view)) for view in views]

    policy = agent.policy
    are_opening = [opens_an_episode(view, observer) for view in views]
    if all(are_opening):
        policy.reset()
    wanted = policy.act(observer.observe(raw_obs), observer.masks(raw_obs))
    loses_its_state = policy.has_state and not isinstance(player, ResolvedPlayer)
    if loses_its_state or (policy.has_memory and any(are_opening) and not all(are_opening)):
        raise InputError(
            "This policy has a memory, which action_of carries only for one table, and for an "
            "agent that was made once, with as_agent(policy, env). Otherwise call it yourself."
        )
    actions = []
    for action, mask, view in zip(wanted.tolist(), observer.masks(raw_obs), views, strict=True):
        if not mask[action]:
            resolved.check_illegal(int(len(view.legal_actions) > 1 or mask[MOVES:].any()))
            action = int(fallback_in(mask[None])[0])
        actions.append(action)
    return actions


def _sees_alike(own: Observer, observer: Observer) -> bool:
    meanings = [(each.name, each.settings.seen, each.shows_cards) for each in (own, observer)]
    return meanings[0] == meanings[1] and not own.is_text
