"""Round, Shoe and Bankroll, for one table and for many."""

import numpy as np

from bj_env.envs.single import Observed, TableEnv
from bj_env.envs.vector import TableVectorEnv, manual_of
from bj_env.observations.layout import ONE_HOT
from bj_env.rules.decisions import MASKS

_ONE_HOT_ROWS = list(ONE_HOT)
_MASK_ROWS = list(MASKS)


class RoundEnv(TableEnv):
    """`Blackjack/Round-v0`: an episode is one round at a bet of 1, from a fresh shoe.

    Actions:
        0 stand, 1 hit, 2 double, 3 split, 4 surrender, 5 insure, 6 decline. `info["action_mask"]`
        marks the legal ones. An illegal one stands or declines, or with `strict`, raises.

    Observation:
        The hand's total, whether it is soft, a pair or split, the up card and the legal moves.
        `observation` is "one-hot", "discrete" for one number, or "text", with which actions may be
        words. `observe_rules` adds the rules to a one-hot one. With an infinite deck, "markov"
        is the number of a state in the model `P`.

    Reward:
        In bets. They add up to the round's net, which is `info["net"]` at its last step. By default
        ("per-hand") each hand of a split is paid its own share, by the solver's values. "chips"
        pays all at the end. "luck-free" also takes each card's luck off the step that dealt it.
        With text, "skill" pays from 0 to 1 by the answer key, and "regret" what was given up.

    Ending:
        When the round is settled. One that needs no decision takes one step, which must stand.
        With text, any reply passes it.

    `answer_key` puts each move's exact value in `info`. `exploring_starts` is the share of episodes
    whose first three cards are equally likely to have any value. `reset(options={"state": obs})`
    starts at that observation.
    """

    name = "round"

    def _observe(self, state_index: int, total: int, illegal: bool, net: float) -> Observed:
        if self._observer.shows_cards or self._observer.is_markov:
            return super()._observe(state_index, total, illegal, net)
        # The same as the observer gives, without NumPy's cost for batches of one.
        info = {
            "action_mask": _MASK_ROWS[state_index].copy(),
            "illegal_action": illegal,
            "net": net,
        }
        if self._observer.is_discrete:
            return np.int64(state_index), info
        return _ONE_HOT_ROWS[state_index].copy(), info


class RoundVectorEnv(TableVectorEnv):
    """Many tables at once, each of them a `RoundEnv`."""

    __doc__ = manual_of(RoundEnv)
    name = "round"


class ShoeEnv(TableEnv):
    """`Blackjack/Shoe-v0`: bet and play until the cut card.

    Actions:
        0 stand, 1 hit, 2 double, 3 split, 4 surrender, 5 insure, 6 decline, and from 7 up, each of
        `bets`, in minimum bets. `info["action_mask"]` marks the legal ones. An illegal one stands,
        declines or makes the smallest bet, or with `strict`, raises.

    Observation:
        "one-hot": the hand as in Round, the bet, and the share of each value that is unseen; with
        `true_count`, also the Hi-Lo true count. "discrete": one number for the hand and that count.
        "cards": the hand, the bet, the cards shown in the last step, and whether the shoe is new.
        "text" and `observe_rules` are as in Round.

    Reward:
        In minimum bets, and as in Round: "per-hand", "chips" or "luck-free". A round's rewards add
        up to its net, which is `info["net"]` at its last step. With text, "skill" and "regret" too.

    Ending:
        After the round in which the cut card comes out.

    With `auto_play`, basic strategy plays the hands, so only bets are left to learn. `answer_key`
    puts each move's exact value in `info`, and `reveal_unseen` the unseen cards.
    """

    name = "shoe"


class ShoeVectorEnv(TableVectorEnv):
    """Many tables at once, each of them a `ShoeEnv`."""

    __doc__ = manual_of(ShoeEnv)
    name = "shoe"


class BankrollEnv(TableEnv):
    """`Blackjack/Bankroll-v0`: finite chips, until ruin, a goal or a limit of rounds.

    Actions:
        0 stand, 1 hit, 2 double, 3 split, 4 surrender, 5 insure, 6 decline, and from 7 up, each of
        `bets`, in minimum bets. `info["action_mask"]` marks the legal ones. An illegal one stands,
        declines or makes the smallest bet, or with `strict`, raises.

    Observation:
        As in Shoe. "discrete" adds the chips, in half minimum bets. The others add the chips over
        the first `chips`, and the share of rounds left. With an infinite deck and `auto_play`,
        "markov" is the number of a state in the model `P`: the exact chips and rounds left.

    Reward:
        Each round's change in chips, or with `reward="log"`, in their logarithm. "goal" pays 1
        for reaching the goal. With text, "skill" pays from 0 to 1 by the answer key.

    Ending:
        When the smallest bet cannot be covered, `goal` is reached, or `max_rounds` are played.

    With `auto_play`, basic strategy plays the hands, so only bets are left to learn. `answer_key`
    puts each move's exact value in `info`, and `reveal_unseen` the unseen cards.
    """

    name = "bankroll"


class BankrollVectorEnv(TableVectorEnv):
    """Many tables at once, each of them a `BankrollEnv`."""

    __doc__ = manual_of(BankrollEnv)
    name = "bankroll"
