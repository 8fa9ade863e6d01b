"""The game as a tool: alone, and under the real Inspect and TRL."""

import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pytest
from gymnasium.error import ResetNeeded
from helpers import ROOT

from bj_env.errors import InputError
from bj_env.language import ToolEnv, deals
from bj_env.rules.actions import MOVES, Action

SEEDS = [deal["seed"] for deal in deals(100)]


def best_choices(seed, env="round", rules="vegas"):
    """By the answer key of a twin of the game."""
    twin = gym.make(f"Blackjack/{env.title()}-v0", rules=rules, answer_key=True).unwrapped
    _, info = twin.reset(seed=seed)
    while env == "round" and not twin.view().legal_actions:
        _, info = twin.reset()
    ended = False
    while not ended:
        best = max(info["action_mask"].nonzero()[0], key=info["action_values"].__getitem__)
        yield Action(best).word if best < MOVES else f"bet {twin.view().bet_sizes[best - MOVES]}"
        _, _, ended, _, info = twin.step(int(best))


def test_play_is_the_only_tool():
    methods = dict(inspect.getmembers(ToolEnv, inspect.isfunction))
    assert {name for name in methods if name[0] != "_"} == {"reset", "play", "get_reward"}


def test_every_round_has_a_choice_and_the_best_play_earns_1():
    plain = gym.make("Blackjack/Round-v0", rules="vegas", observation="text")
    assert any("round is over" in plain.reset(seed=seed)[0] for seed in SEEDS)
    game = ToolEnv(rules="vegas")
    for seed in SEEDS:
        prompt = game.reset(seed=seed)
        assert re.search(r"Choices: \w+, ", prompt)
        assert "`play`" in prompt
        assert "Answer:" not in prompt
        assert game.get_reward() == 0
        *_, last = map(game.play, best_choices(seed))
        assert (game.is_over, game.get_reward()) == (True, pytest.approx(1))
        assert "your result is" in last
        assert "Choices" not in last
        assert "You are playing" not in last


@pytest.mark.parametrize("env", ["shoe", "bankroll"])
def test_a_long_game_pays_1_only_at_its_end(env):
    game = ToolEnv(env, "single-deck")
    game.reset(seed=1)
    for choice in best_choices(1, env, "single-deck"):
        assert game.get_reward() < 1
        game.play(choice)
    assert game.get_reward() == pytest.approx(1)


def test_a_group_shares_its_deal_whatever_else_its_row_holds():
    used, new = ToolEnv(), ToolEnv()
    for row in deals(30):
        assert used.reset(**row) == new.reset(**row, cards="A 6 A 9", options={"cards": "A 6 A 9"})
        used.play("hit")


@pytest.mark.parametrize("choice", ["deal again", "", 0, None, {"cards": "A 6 K 9"}])
def test_what_is_no_choice_earns_nothing_and_nothing_deals_again(choice):
    game = ToolEnv()
    game.reset(seed=1)
    assert "not one of the choices" in game.play(choice)
    while not game.is_over:
        game.play("stand")
    assert game.play("hit") == "The game is over. Call no more tools."
    assert game.get_reward() == 0


def test_deals_are_fixed_and_the_exam_has_others():
    assert deals(5) == deals(50)[:5]
    assert not set(SEEDS) & {deal["seed"] for deal in deals(100, split="exam")}


def test_mistakes_are_refused():
    with pytest.raises(InputError, match="shoe"):
        ToolEnv("shoo")
    with pytest.raises(InputError, match="number of deals"):
        deals(0)
    with pytest.raises(ResetNeeded):
        ToolEnv().play("hit")


def inspect_play(folder, script, *, count, limits=None, **settings):
    """`script` is a mock's turns: a choice to call `play` with, or None to call nothing."""
    import inspect_ai
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def answer(_messages, tools, *_):
        assert [(tool.name, list(tool.parameters.properties)) for tool in tools] == [
            ("play", ["choice"])
        ]
        choice = next(script)
        output = ModelOutput.from_content("mock", "Answer: stand")
        if choice:
            output = ModelOutput.for_tool_call("mock", "play", {"choice": choice})
        output.usage = ModelUsage(total_tokens=100)
        return output

    (log,) = inspect_ai.eval(
        "bj_env/play",
        task_args={"count": count, **settings},
        model=get_model("mockllm/model", custom_outputs=answer),
        max_samples=1,
        log_dir=str(folder),
        display="none",
        **limits or {},
    )
    assert log.status == "success", log.error
    return {score.name: score.metrics["mean"].value for score in log.results.scores}


@pytest.mark.libraries
@pytest.mark.parametrize("needs_reminding", [False, True])
def test_inspect_scores_a_perfect_player_1(tmp_path, needs_reminding):
    choices = [each for deal in deals(15, split="exam") for each in best_choices(deal["seed"])]
    script = (turn for each in choices for turn in [None] * needs_reminding + [each])
    scores = inspect_play(tmp_path, script, count=15, rules="vegas")
    assert scores == pytest.approx({"skill": 1, "finished": 1})


@pytest.mark.libraries
def test_inspect_gives_up_on_a_model_that_calls_no_tool(tmp_path):
    assert inspect_play(tmp_path, iter([None] * 6), count=2) == {"skill": 0, "finished": 0}


@pytest.mark.libraries
def test_a_game_that_a_limit_ends_keeps_only_what_it_earned(tmp_path):
    game = {"env": "shoe", "rules": "single-deck"}
    script = best_choices(deals(1, split="exam")[0]["seed"], **game)
    scores = inspect_play(tmp_path, script, count=1, limits={"token_limit": 550}, **game)
    assert 0 < scores["skill"] < 1
    assert scores["finished"] == 0


@pytest.mark.libraries
def test_a_game_that_an_error_ends_is_not_left_out(tmp_path):
    first_game_alone = best_choices(deals(1, split="exam")[0]["seed"])
    scores = inspect_play(tmp_path, first_game_alone, count=2, limits={"fail_on_error": False})
    assert scores == pytest.approx({"skill": 0.5, "finished": 0.5})


@pytest.mark.libraries
def test_the_inspect_command_finds_the_task(tmp_path):
    command = [Path(sys.executable).with_name("inspect"), "eval", "bj_env/play", "-T", "env=shoo"]
    ran = subprocess.run(
        [*command, "--model", "mockllm/model"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "Unknown env" in ran.stdout + ran.stderr


def save_a_tiny_caller(folder):
    """Untrained. It has Qwen3's chat template, and each whole call is one of its few tokens."""
    import tokenizers
    import transformers
    from trl.chat_template_utils import qwen3_chat_template

    calls = [{"name": "play", "arguments": {"choice": choice}} for choice in ("hit", "stand")]
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, unk_token="?"))
    words.decoder = tokenizers.decoders.Fuse()
    words.add_tokens([f"<tool_call>\n{json.dumps(call)}\n</tool_call>" for call in calls])
    words.add_tokens(["<|im_start|>assistant\n"])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="<|im_end|>", pad_token="<|im_end|>"
    )
    tokenizer.chat_template = qwen3_chat_template
    transformers.set_seed(1)
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        eos_token_id=tokenizer.eos_token_id,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


@pytest.mark.libraries
def test_trl_trains_through_the_tool_as_the_docs_print_it(tmp_path, monkeypatch):
    """A folder of the model's name stands in for the download."""
    monkeypatch.chdir(tmp_path)
    save_a_tiny_caller("Qwen/Qwen3-0.6B")
    programs = re.findall(r"```py\n(.*?)```", (ROOT / "docs/language.md").read_text(), re.DOTALL)
    (program,) = [each for each in programs if "environment_factory" in each]
    names = {}
    exec(program, names)
    trainer = names["trainer"]
    assert trainer.state.global_step == 10
    assert [tool.__name__ for tool in trainer.tools] == ["play"]
    logged = trainer.state.log_history[0]
    assert logged["tools/call_frequency"] > 0
    assert logged["tools/failure_frequency"] == 0
    assert 0 < logged["rewards/ToolEnv/mean"] < 1
    assert logged["frac_reward_zero_std"] < 1
