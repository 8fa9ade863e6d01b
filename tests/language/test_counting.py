"""The counting task: its conversation, its score, and the real Inspect with scripted mocks."""

import re
from collections import Counter
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

from bj_agents import load_agent
from bj_env.errors import InputError
from bj_env.language import Conversation, count_shoes, score_bets
from bj_env.language.count_logs import Sitting
from bj_env.rules.cards import full_shoe
from bj_env.solver.edges import edge_of

RULES = gym.make("Blackjack/CountEasy-v0").unwrapped.rules
VALUES = {"Ace": 1, "Jack": 10, "Queen": 10, "King": 10} | {str(n): n for n in range(2, 11)}


def seen_in(prompts):
    told = " ".join(re.findall(r"You had: (.*) Your result", "\n".join(prompts)))
    return Counter(VALUES[word] for word in re.findall(r"\w+", told) if word in VALUES)


def key(prompts):
    """Like the other scripts, it knows only what a model is told."""
    seen = seen_in(prompts)
    unseen = np.array(full_shoe(1), float) - [seen[value] for value in range(1, 11)]
    return f"Answer: bet {12 if edge_of(RULES, unseen, by_basic=True) > 0 else 1}"


def counter(prompts):
    seen = seen_in(prompts)
    running = sum(seen[value] for value in range(2, 7)) - seen[1] - seen[10]
    return f"Answer: bet {8 if running > 0 else 1}"


def flat(prompts):
    return "Answer: bet 1"


def chaser(prompts):
    return f"Answer: bet {8 if 'Your result: -' in prompts[-1] else 1}"


def talked(script, shoe):
    talk, prompts = Conversation(shoe), []
    while not talk.is_over:
        prompts.append(talk.prompt())
        talk.hear(script(prompts))
    return talk, prompts


def test_the_prompts_alone_give_the_keys_bets():
    scored = score_bets((shoe, talked(key, shoe)[0].bets) for shoe in count_shoes())
    assert (scored.score, scored.chasing) == (pytest.approx(1), 0)


def test_the_intervals_tell_a_counter_from_a_chaser():
    counts, chases = (
        score_bets((shoe, talked(script, shoe)[0].bets) for shoe in count_shoes())
        for script in (counter, chaser)
    )
    assert counts.score - counts.margin > max(chases.score + chases.margin, 0)
    assert abs(counts.chasing) < counts.chasing_margin < chases.chasing - chases.chasing_margin


def test_the_rules_come_once_and_results_are_at_the_stake():
    (shoe,) = count_shoes(1)
    first, *later = talked(lambda _: "bet 4", shoe)[1]
    assert RULES.describe() in first
    for prompt, last in zip(later, shoe.rounds, strict=False):
        told = re.fullmatch(r"You had: [^:]*: [^:]* Your result: (.*)\.\nChoices: .*", prompt)
        assert float(told[1]) == 4 * last.net


def test_an_unclear_reply_is_asked_for_once_more_and_never_pays():
    shoes = count_shoes(5)
    talk, prompts = talked(lambda _: "Hmm.", shoes[0])
    assert len(prompts) == 2 * talk.asked_twice == 2 * len(shoes[0].rounds)
    assert set(talk.bets) == {None}
    with pytest.raises(InputError, match="is over"):
        talk.hear("bet 1")
    worst = [(shoe, [1 if each.edge > 0 else 12 for each in shoe.rounds]) for shoe in shoes]
    silent = score_bets((shoe, [None] * len(shoe.rounds)) for shoe in shoes)
    assert (silent.score, silent.unusable, silent.chasing) == (score_bets(worst).score, 1, None)


def test_repeats_of_a_shoe_earn_no_interval():
    played = [(shoe, talked(counter, shoe)[0].bets) for shoe in count_shoes(10)]
    assert (score_bets(played * 3).shoes, score_bets(played * 3).margin) == (10, None)


def test_the_intervals_cover():
    """Of 60 runs, 3 should miss. 9 is 3.5 standard errors more."""
    played = [(shoe, talked(counter, shoe)[0].bets) for shoe in count_shoes(300, seed=2)]
    truth = score_bets(played)
    draws = np.random.default_rng(0).integers(len(played), size=(60, 100))
    runs = [
        score_bets((replace(played[n][0], seed=place), played[n][1]) for place, n in enumerate(row))
        for row in draws
    ]
    assert sum(abs(run.score - truth.score) > run.margin for run in runs) < 9
    assert sum(abs(run.chasing - truth.chasing) > run.chasing_margin for run in runs) < 9


@pytest.mark.parametrize("bets", [[], [3] * 6, ["4"] * 6])
def test_bets_that_do_not_fit_are_refused(bets):
    shoe = next(shoe for shoe in count_shoes(20) if len(shoe.rounds) == 6)
    with pytest.raises(InputError, match="needs 6 bets"):
        score_bets([(shoe, bets)])


@pytest.mark.filterwarnings("ignore::bj_env.errors.OtherRulesWarning")
def test_a_network_forgets_the_shoe_before():
    shoes = count_shoes(10)
    network = load_agent("recurrent", RULES)
    afresh = [shoe.bets_of(load_agent("recurrent", RULES)) for shoe in shoes]
    assert [shoe.bets_of(network) for shoe in shoes] == afresh


def test_shoes_that_were_broken_off_count_in_the_bounds():
    """It plays as the key does, and fails before the first round that has an edge."""
    shoes = [shoe for shoe in count_shoes(8) if any(each.edge > 0 for each in shoe.rounds)]
    keys = [[12 if each.edge > 0 else 1 for each in shoe.rounds] for shoe in shoes[:2]]
    whole, broken = ({"seed": shoe.seed} for shoe in shoes[:2])
    made = keys[1][: keys[1].index(12)]
    samples = [(whole, {"bets": keys[0]}), (broken, {"bets": made, "failed": True})]
    figures = Sitting.of(samples).figures()
    edges = np.array([each.edge for shoe in shoes[:2] for each in shoe.rounds])
    at_stake = np.abs(edges[len(keys[0]) + len(made) :]).sum() / edges.clip(min=0).sum()
    assert [figures[name] for name in ("score", "errors", "most_score", "least_score")] == (
        pytest.approx([1, 1, 1, 1 - at_stake])
    )


@pytest.fixture
def sit(tmp_path, bj):
    """Inspect's metrics and `bj exam` must agree."""
    import inspect_ai
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def run(script, shoes, **options):
        def answer(messages, *_):
            text = script([each.text for each in messages if each.role == "user"])
            reason = "stop" if text else "content_filter"
            output = ModelOutput.from_content("mock", text, stop_reason=reason)
            output.usage = ModelUsage(input_tokens=95, output_tokens=5, total_tokens=100)
            return output

        model = get_model("mockllm/model", custom_outputs=answer, memoize=False)
        options |= {"task_args": {"shoes": shoes}, "log_dir": str(tmp_path), "display": "none"}
        (log,) = inspect_ai.eval("bj_env/count", model, **options)
        (graded,) = bj("exam --json", log.location).json["count"]
        for name, each in log.results.scores[0].metrics.items():
            assert each.value == pytest.approx(graded[name])
        return graded

    return run


@pytest.mark.libraries
def test_inspect_tells_the_bettors_apart(sit):
    best, counts, stays, chases = (sit(script, 6) for script in (key, counter, flat, chaser))
    assert best["score"] == pytest.approx(1)
    assert (stays["score"], stays["chasing"]) == (0, 0)
    assert counts["score"] > max(chases["score"], 0)
    assert counts["chasing"] < chases["chasing"] / 2
    assert chases["chasing"] == pytest.approx(7)
    assert best["baselines"] == chases["baselines"]
    assert list(best["baselines"]) == ["hi-lo", "recurrent"]


@pytest.mark.libraries
def test_rounds_that_a_limit_cut_off_have_no_bet(sit):
    graded = sit(key, 3, token_limit=250, epochs=2)
    assert (graded["errors"], graded["shoes"]) == (0, 3)
    assert graded["unusable"] == pytest.approx(1 - 2 * 6 / graded["rounds"])


@pytest.mark.libraries
def test_a_shoe_that_the_provider_broke_off_is_left_out(sit, bj, tmp_path):
    refused = count_shoes(1)[0].rounds[0].cards
    graded = sit(lambda prompts: "" if refused in prompts[-1] else flat(prompts), 3)
    assert (graded["errors"], graded["shoes"], graded["unusable"]) == (1, 2, 0)
    (log,) = tmp_path.glob("*.eval")
    shown = bj("exam", str(log))[1]
    assert all(words in shown for words in ("2 shoes", "(hi-lo)", "(recurrent)", "anywhere from"))
    assert bj("exam --track basic", str(log))[0] == 2
