"""The real Inspect, OpenEnv and TRL. Every server is our own, on loopback."""

import itertools
import json
import math
import os
import re
import shutil
import subprocess
import sys
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import gymnasium as gym
import pytest
from helpers import DATA, ROOT

from bj_env.language import Reply, grade, questions

pytestmark = pytest.mark.libraries


BIN = Path(sys.executable).parent


class MockModel(BaseHTTPRequestHandler):
    """Stands and hits by turns. Every seventh request fails, and some prompts have a `fate`."""

    def do_POST(self):
        prompt = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1][
            "content"
        ]
        fate = self.server.fates.get(prompt, "stop")
        status = 400 if fate == "refused" else 200 if next(self.server.requests) % 7 else 503
        self.server.answered[prompt] += status == 200
        move = "stand" if self.server.answered[prompt] % 2 else "hit"
        message = {"role": "assistant", "content": f"<think>Double?</think>\nAnswer: {move}"}
        choice = {"index": 0, "message": message, "finish_reason": fate}
        body = {"id": "1", "object": "chat.completion", "created": 0, "model": "mock"}
        body["usage"] = {"prompt_tokens": 100, "completion_tokens": 8, "total_tokens": 108}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body | {"choices": [choice]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def mock():
    with ThreadingHTTPServer(("127.0.0.1", 0), MockModel) as server:
        server.requests = itertools.count(1)
        server.fates = {}
        server.answered = Counter()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def inspect(mock, folder, *words):
    address = {"MOCK_BASE_URL": f"http://127.0.0.1:{mock.server_port}/v1", "MOCK_API_KEY": "none"}
    command = [BIN / "inspect", *words, "--display", "none"]
    subprocess.run(command, cwd=folder, env=os.environ | address, check=False)
    return sorted(folder.glob("logs/*"))


def inspect_eval(mock, folder, *flags, track="rules"):
    task = [
        "bj_env/blackjack",
        "--model",
        "openai-api/mock/it",
        "-T",
        f"track={track}",
        "-T",
        "count=20",
    ]
    return inspect(mock, folder, "eval", *task, *flags)


def assert_same_figures(log, model):
    from inspect_ai.log import read_eval_log

    metrics = read_eval_log(log).results.scores[0].metrics
    for name in ("regret", "usable_regret", "unusable", "cut_off", "asked_twice", "errors"):
        reported = metrics[name].value if name in metrics else None
        assert reported == pytest.approx(model[name])


def test_inspect_and_bj_exam_agree_under_epochs_errors_and_cut_off_replies(mock, tmp_path, bj):
    asked = questions("rules", 20)
    fates = ["length", "content_filter", "refused"]
    mock.fates = {question["prompt"]: fate for question, fate in zip(asked, fates, strict=False)}
    (log,) = inspect_eval(mock, tmp_path, "--epochs", "2", "--no-fail-on-error")
    (model,) = bj("exam", log, "--json").json["models"]
    assert_same_figures(log, model)
    faulty = [[Reply("", ending)] * 2 for ending in ("cut off", "error", "error")]
    expected = grade(asked, faulty + [["stand", "hit"]] * 17)
    assert (model["regret"], model["cut_off"], model["errors"]) == pytest.approx(
        (expected.regret, 1 / 18, 4)
    )
    log.write_bytes(log.read_bytes()[:5000])
    assert "not a whole Inspect log" in bj("exam", log).refusal


@pytest.mark.parametrize(("limit", "cut_off"), [("8", 1), ("9", 0)])
def test_a_reply_is_cut_off_at_the_limit_where_its_provider_does_not_say(
    mock, tmp_path, bj, limit, cut_off
):
    mock.fates = {question["prompt"]: None for question in questions("rules", 20)}
    (log,) = inspect_eval(mock, tmp_path, "--max-tokens", limit)
    (model,) = bj("exam", log, "--json").json["models"]
    assert model["cut_off"] == cut_off
    assert_same_figures(log, model)


def test_bj_exam_takes_all_the_logs_of_a_retry_and_of_several_tracks(mock, tmp_path, bj):
    mock.fates = {questions("rules", 20)[-1]["prompt"]: "refused"}
    (failed,) = inspect_eval(mock, tmp_path)
    assert "eval-retry" in bj("exam", failed).refusal
    mock.fates = {}
    _, retried = inspect(mock, tmp_path, "eval-retry", failed)
    logs = inspect_eval(mock, tmp_path, "--log-format", "json", track="basic")
    of_rules, of_basic = bj("exam", *logs, "--json").json["models"]
    assert (of_rules["track"], of_basic["track"], of_rules["errors"]) == ("rules", "basic", 0)
    assert_same_figures(retried, of_rules)
    assert_same_figures(logs[-1], of_basic)
    assert bj("exam", *logs).out.count("Best move") == 2


def test_inspect_may_ask_for_the_grade_before_any_answer():
    from bj_env.language.inspect_task import exam_grade

    assert math.isnan(exam_grade()([])["regret"])


@contextmanager
def serving(flags):
    command = [BIN / "bj", "serve", *flags.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(m for line in server.stderr if (m := re.search(r"http://\S+", line)))[0]
        finally:
            server.terminate()


def printed_programs():
    """Those that need more than the core, and so are marked `py`."""
    return re.findall(r"```py\n(.*?)```", (ROOT / "docs/language.md").read_text(), re.DOTALL)


def test_each_openenv_client_has_a_seeded_game_of_its_own():
    from openenv.core.generic_client import GenericEnvClient

    with serving("--env shoe --reward regret --port 0") as address:
        assert address.startswith("http://127.0.0.1:")
        with GenericEnvClient(address).sync() as one, GenericEnvClient(address).sync() as two:
            assert_they_play_as_envs({1: one, 2: two})
            with pytest.raises(RuntimeError, match="rules"):
                one.reset(options={"rules": "vegas"})
            for wrong in ({}, {"action": "hit"}, {"message": None}, {"message": True}):
                with pytest.raises(RuntimeError, match="is not a step"):
                    one.step(wrong)
            with pytest.raises(RuntimeError, match="0 to 11"):
                one.step({"message": 99})
        step = Request(
            f"{address}/step",
            b'{"action": {"message": "hit"}}',
            {"Content-Type": "application/json"},
        )
        with pytest.raises(HTTPError, match="400") as refusal:
            urlopen(step)
        assert "WebSocket" in refusal.value.read().decode()


def test_the_documented_client_runs_and_a_perverse_reward_is_refused(bj, capsys):
    for reward in ("regret", "goal"):
        assert "skill" in bj(f"serve --env bankroll --reward {reward}").refusal
    with serving(""):
        exec(printed_programs()[2], {})
    shown = capsys.readouterr().out
    assert "King, 6" in shown
    assert shown.endswith("1.0\n")


def assert_they_play_as_envs(clients):
    envs = {
        seed: gym.make("Blackjack/Shoe-v0", observation="text", reward="regret") for seed in clients
    }
    for seed, client in clients.items():
        assert client.reset(seed=seed).observation["prompt"] == envs[seed].reset(seed=seed)[0]
    for reply in ["Answer: bet 2", "hit", "no idea", "stand", 7, 1] * 3:
        for seed, client in clients.items():
            prompt, reward, _, _, info = envs[seed].step(reply)
            result = client.step({"message": reply})
            unusable = info["illegal_action"]
            assert result.observation == {
                "metadata": {},
                "prompt": prompt,
                "unusable": unusable,
                "net": info["net"],
            }
            assert result.reward == pytest.approx(reward)


@pytest.fixture
def tiny_model(tmp_path):
    """Untrained, and with a few dozen words."""
    import tokenizers
    import transformers

    words = tokenizers.Tokenizer(tokenizers.models.WordLevel(unk_token="?"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    trainer = tokenizers.trainers.WordLevelTrainer(special_tokens=["?", "<end>"])
    hands = [line for each in questions("basic", 50) for line in each["prompt"].split("\n")[2:]]
    words.train_from_iterator([*hands, "surrender insure decline"], trainer)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="<end>", pad_token="<end>"
    )
    transformers.set_seed(1)
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(tmp_path / "tiny")
    tokenizer.save_pretrained(tmp_path / "tiny")
    return str(tmp_path / "tiny")


def test_the_documented_grpo_recipe_runs_as_printed(tiny_model, tmp_path, monkeypatch):
    """A folder of the model's name stands in for the download."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_model, "HuggingFaceTB/SmolLM2-135M-Instruct")
    names = {}
    exec(printed_programs()[1], names)
    assert names["trainer"].state.global_step == 50
    values = names["asked"][0]["values"]
    right = f" {max(values, key=values.get)}. " + "It is far better than any other choice. " * 9
    assert names["exact"]([right], [0]) == [0]


@pytest.mark.parametrize("flags", ["--track rules", "--track basic --reward chips"])
def test_the_training_script_reports_beside_the_chart(tiny_model, flags):
    given = ["--model", tiny_model, "--minutes", "0.01", "--count", "20", *flags.split()]
    script = [sys.executable, ROOT / "scripts/train_language_model.py", *given]
    own, chart, at_random = map(
        float, re.findall(r"regret ([\d.]+)%", subprocess.check_output(script, text=True))
    )
    assert chart < min(own, at_random)


def test_a_log_of_2_0_is_graded_on_its_own_questions(tmp_path, bj):
    import inspect_ai
    from inspect_ai.dataset import Sample

    lines = (DATA / "formats" / "exam_questions_2.0.jsonl").read_text().splitlines()
    asked = list(map(json.loads, lines))
    samples = [Sample(each["prompt"], id=each["id"], metadata=each) for each in asked]

    @inspect_ai.solver.solver
    def stands():
        async def solve(state, _):
            state.output = inspect_ai.model.ModelOutput.from_content("mock", "Answer: stand")
            return state

        return solve

    task = inspect_ai.Task(samples, solver=stands())
    (log,) = inspect_ai.eval(task, model="mockllm/model", log_dir=str(tmp_path), display="none")
    (model,) = bj("exam --json", log.location).json["models"]
    assert model["regret"] == pytest.approx(grade(asked, ["stand"] * len(asked)).regret)
