import dataclasses

import gymnasium as gym
import numpy as np
import pytest
import safetensors.numpy
from helpers import DATA, ROOT

from bj_agents import load_agent
from bj_agents.trained import read_trained
from bj_agents.training import train
from bj_env import Rules, Table, evaluate, simulate, solve
from bj_env.errors import FileError, InputError, OtherRulesWarning


@pytest.mark.slow
def test_learners_learn_to_go_for_a_charlie(tmp_path):
    rules = Rules(charlie=5)
    blind = evaluate(solve().chart, rules).regret
    learnt = train("tabular", tmp_path / "t", rules, seed=1, settings={"steps": 10**7})
    assert learnt.regret < blind / 3
    for learner, steps in (("counter", 5), ("dqn", 2_000)):
        train(learner, tmp_path / learner, rules, seed=1, settings={"steps": steps})
        assert len(load_agent(tmp_path / learner, rules).strategy.moves) > 4680
    assert (
        evaluate(load_agent(DATA / "formats/tabular_v2.safetensors", rules), rules).regret < blind
    )


SMALL = {"envs": 128, "batch": 256}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learner", "settings", "regret"),
    [
        ("tabular", {"steps": 4e6}, 0.002),
        ("counter", {"steps": 5e6}, 0.004),
        ("ppo", {"steps": 2e5, **SMALL}, 0.03),
        ("dqn", {"steps": 1.5e5, "target_every": 2000, **SMALL}, 0.03),
    ],
)
def test_regret_really_falls(tmp_path, learner, settings, regret):
    outcome = train(learner, tmp_path / "out", "vegas", seed=1, settings=settings)
    curve = [regret for _, regret in outcome.trained.curve]
    assert curve[-1] == outcome.play.regret < min(regret, curve[0] / 3)
    assert {file.name for file in outcome.folder.iterdir()} == {
        "chart.png",
        "curve.png",
        "tensorboard",
    }
    assert list(outcome.folder.glob("tensorboard/events.*"))
    if learner != "counter":
        assert evaluate(load_agent(tmp_path / "out", "vegas"), "vegas").regret == outcome.regret


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learner", "settings"),
    [
        ("tabular", {"steps": 1e5}),
        ("ppo", {"steps": 12_000, **SMALL}),
        ("dqn", {"steps": 1_000, **SMALL}),
    ],
)
def test_runs_repeat_and_resume(tmp_path, learner, settings):
    def stop_half_way(share, regret):
        if share >= 0.5:
            raise KeyboardInterrupt

    whole = train(learner, tmp_path / "whole", seed=1, settings=settings).trained
    with pytest.raises(KeyboardInterrupt):
        train(learner, tmp_path / "out", seed=1, settings=settings, progress=stop_half_way)
    half = read_trained(tmp_path / "out-training" / "checkpoint.safetensors")
    assert half.curve == whole.curve[: len(half.curve)]
    with pytest.raises(FileError, match="--resume"):
        train(learner, tmp_path / "out", seed=1, settings=settings)
    resumed = train(learner, tmp_path / "out", resume=True).trained
    assert [steps for steps, _ in resumed.curve] == [steps for steps, _ in whole.curve]
    assert resumed.curve[: len(half.curve)] == half.curve
    if learner == "tabular":
        assert (tmp_path / "out").read_bytes() == (tmp_path / "whole").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("env", ["shoe", "bankroll"])
def test_ppo_trains_in_the_betting_envs(bj, env):
    command = f"train ppo --env {env} --steps 4096 --option envs=32 --rules single-deck --seed 1"
    short_episodes = ["--option", "max_rounds=50"] if env == "bankroll" else []
    found = bj(command, *short_episodes, "--json").json
    assert (found["regret"], found["episodes"]) == (None, 4096)
    # It has hardly learnt, so its moves give up much more than the house edge, and it loses.
    assert found["fresh_shoe_regret"] > 0.02
    assert found["episode_return"] + found["episode_return_margin"] < 0
    ranked = bj("benchmark ppo.safetensors --rules single-deck --rounds 100 --json")
    if env == "bankroll":
        assert "evaluate_shoe" in ranked.refusal
    else:
        assert ranked.json["agents"][0]["rounds"] == 100


@pytest.mark.slow
def test_the_stored_command_makes_the_same_file(bj, tmp_path):
    command = bj(
        "train tabular --rules vegas --set penetration=0.5-0.7 --steps 10 --out a --json"
    ).json["command"]
    bj(command.removeprefix("bj "), "--out", "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize(("name", "most"), [("tabular", 0.0002), ("ppo", 0.0012), ("dqn", 0.001)])
def test_the_shipped_players_have_their_documented_regret(name, most):
    regret = evaluate(load_agent(name)).regret
    assert regret <= most
    assert f"{regret:.4%}" in (ROOT / "docs" / "training.md").read_text()
    assert (
        read_trained(ROOT / "agents" / "bj_agents" / "shipped" / f"{name}.safetensors").command
        == f"bj train {name} --seed 1"
    )


@pytest.mark.slow
def test_the_shipped_counter_beats_the_house():
    result = simulate(load_agent("counter"), rounds=8_000_000, seed=7)
    assert result.score > 32 - 2 * result.score_se
    assert set(load_agent("counter").strategy.bets) <= set(range(1, 13))


def test_other_rules_get_a_warning_and_no_untried_moves(bj):
    with pytest.warns(OtherRulesWarning, match="surrender=none"):
        agent = load_agent("tabular", "vegas")
    assert evaluate(agent, "vegas").regret < 0.002
    with pytest.warns(OtherRulesWarning):
        load_agent("ppo", Rules(decks=2))


@pytest.mark.slow
def test_a_model_is_graded_on_observations_normalised_as_in_training(tmp_path):
    from stable_baselines3 import A2C
    from stable_baselines3.common.vec_env import VecNormalize

    from bj_env.envs.sb3 import BlackjackVecEnv

    envs = VecNormalize(BlackjackVecEnv(num_envs=64))
    model = A2C("MlpPolicy", envs, seed=0).learn(2_000)
    by_hand = evaluate(
        lambda obs: model.predict(envs.normalize_obs(obs), deterministic=True)[0],
        observation="one-hot",
        batch=True,
    )
    raw = evaluate(
        lambda obs: model.predict(obs, deterministic=True)[0], observation="one-hot", batch=True
    )
    assert evaluate(model).ev == by_hand.ev != raw.ev
    model.save(tmp_path / "model.zip")
    with pytest.raises(InputError, match="such as VecNormalize"):
        evaluate(A2C.load(tmp_path / "model.zip"))
    assert evaluate(A2C.load(tmp_path / "model.zip", env=envs)).ev == by_hand.ev


def test_damaged_and_mismatched_files(tmp_path):
    shipped = ROOT / "agents" / "bj_agents" / "shipped" / "ppo.safetensors"
    path = tmp_path / "x.safetensors"
    content = shipped.read_bytes()
    trained = read_trained(shipped)
    faults = [
        (content[:-9], "damaged"),
        (content[:-1] + bytes([content[-1] ^ 1]), "checksum"),
        (content.replace(b'version\\": 2', b'version\\": 9'), "Upgrade"),
        (safetensors.numpy.save({"x": np.ones(2)}), "did not make it"),
    ]
    for faulty, message in faults:
        path.write_bytes(faulty)
        with pytest.raises(FileError, match=message):
            load_agent(path)
    for change in ({"learner": "tabular"}, {"observation": {"env": "shoe"}}, {"tensors": {}}):
        dataclasses.replace(trained, **change).write(path, overwrite=True)
        with pytest.raises(FileError, match="does not fit"):
            load_agent(path)


@pytest.mark.parametrize(
    ("algorithm", "observation"),
    [("MaskablePPO", "one-hot"), ("DQN", "one-hot"), ("A2C", "discrete")],
)
def test_an_sb3_zip_loads_only_behind_the_flag(bj, algorithm, observation):
    import sb3_contrib
    import stable_baselines3

    kind = getattr(sb3_contrib, algorithm, None) or getattr(stable_baselines3, algorithm)
    model = kind("MlpPolicy", gym.make("Blackjack/Round-v0", observation=observation), seed=0)
    model.save("mine.zip")
    assert "can run any code" in bj("benchmark mine.zip").refusal
    (agent,) = bj("benchmark mine.zip --allow-code-execution --rounds 1e5 --seed 1 --json").json[
        "agents"
    ]
    assert agent["regret"] == evaluate(model).regret
    assert abs(agent["ev"] - evaluate(model).ev) < 4 * agent["ev_se"]


@pytest.mark.slow
@pytest.mark.parametrize(("env", "observation"), [("Shoe", "discrete"), ("Bankroll", "one-hot")])
def test_a_zip_of_a_betting_env_plays_with_its_own_settings(bj, env, observation):
    from sb3_contrib import MaskablePPO

    settings = {"bets": [3], "auto_play": True, "observation": observation}
    MaskablePPO("MlpPolicy", gym.make(f"Blackjack/{env}-v0", **settings), seed=0).save("mine.zip")
    command = "simulate --rounds 50 --seed 1 --workers 1 --allow-code-execution --json --agent"
    if env == "Bankroll":
        assert "evaluate_shoe" in bj(command, "mine.zip").refusal
        assert load_agent("mine.zip", allow_code_execution=True).bet(Table().view()) == 3
        return
    mine = bj(command, "mine.zip").json
    basic = bj(command, "basic").json
    assert basic["ev"] != 0
    assert (mine["average_bet"], mine["ev"]) == (3, pytest.approx(3 * basic["ev"]))
    elsewhere = bj(command, "mine.zip", "--rules", "vegas", "--rounds", 1)
    assert "trained for other rules" in elsewhere.err


@pytest.mark.slow
def test_betting_envs_train_within_the_tables_limits(bj):
    limits = "--set min_bet=500 --set max_bet=1500"
    small = "--steps 1 --option envs=4 --option max_rounds=20"
    assert bj(f"train ppo --env bankroll {small} --seed 1 {limits}").status == 0
    seen = read_trained("ppo.safetensors").observation
    assert (seen["bets"], seen["chips"]) == ([1, 2, 3], 100_000)


def test_an_agent_loaded_for_another_game_gets_a_warning(recwarn):
    simulate(load_agent("ko", "six-deck"), Rules(penetration=0.5), rounds=10)
    assert not recwarn
    with pytest.warns(OtherRulesWarning, match="loaded for six-deck, but the game is single-deck"):
        simulate(load_agent("ko", "six-deck"), "single-deck", rounds=10)
