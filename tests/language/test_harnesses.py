"""The real Inspect, OpenEnv and TRL. Every server is our own, on loopback."""

import itertools
import json
import math
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import gymnasium as gym
import pytest
from helpers import DATA, ROOT

from bj_env.language import grade, questions

pytestmark = pytest.mark.libraries


BIN = Path(sys.executable).parent


class MockModel(BaseHTTPRequestHandler):
    """Always stands. Every seventh request fails, as does each one whose prompt is refused."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message = {"role": "assistant", "content": "<think>Hit?</think>\nAnswer: stand"}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        body = {"id": "1", "object": "chat.completion", "created": 0, "model": "mock"}
        status = 200 if next(self.server.requests) % 7 else 503
        self.send_response(
            400 if asked["messages"][-1]["content"] == self.server.refused else status
        )
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body | {"choices": [choice]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def mock():
    with ThreadingHTTPServer(("127.0.0.1", 0), MockModel) as server:
        server.requests = itertools.count(1)
        server.refused = None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def inspect_eval(mock, folder, *flags):
    address = {"MOCK_BASE_URL": f"http://127.0.0.1:{mock.server_port}/v1", "MOCK_API_KEY": "none"}
    command = [BIN / "inspect", "eval", "bj_env/blackjack", "--model", "openai-api/mock/stands"]
    command += ["-T", "track=rules", "-T", "count=30", "--display", "none", *flags]
    subprocess.run(command, cwd=folder, env=os.environ | address, check=True)
    (log,) = folder.glob("logs/*")
    return log


def test_inspect_examines_an_endpoint_that_fails_now_and_then(mock, tmp_path, bj):
    from inspect_ai.log import read_eval_log

    log = inspect_eval(mock, tmp_path)
    expected = grade(questions("rules", 30), ["stand"] * 30)
    assert next(mock.requests) > 33
    metrics = read_eval_log(log).results.scores[0].metrics
    assert metrics["regret"].value == pytest.approx(expected.regret)
    (model,) = json.loads(bj("exam", log, "--json").out)["models"]
    assert (model["name"], model["regret"]) == (
        "openai-api/mock/stands",
        pytest.approx(expected.regret),
    )
    log.write_bytes(log.read_bytes()[:5000])
    assert "not a whole Inspect log" in bj("exam", log).refusal


def test_inspect_may_ask_for_the_grade_before_any_answer():
    from bj_env.language.inspect_task import exam_grade

    assert math.isnan(exam_grade()([])["regret"])


def test_a_log_with_a_failed_sample_is_not_scored(mock, tmp_path, bj):
    mock.refused = questions("rules", 3)[-1]["prompt"]
    log = inspect_eval(mock, tmp_path, "--no-fail-on-error", "--log-format", "json")
    assert "no answer to 'rules-exam-v2-1-3'" in bj("exam", log).refusal


def test_each_openenv_client_has_a_seeded_game_of_its_own():
    from openenv.core.generic_client import GenericEnvClient

    command = [BIN / "bj", "serve", "--env", "shoe", "--reward", "regret", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(m for line in server.stderr if (m := re.search(r"http://\S+", line)))[0]
            assert address.startswith("http://127.0.0.1:")
            with GenericEnvClient(address).sync() as one, GenericEnvClient(address).sync() as two:
                assert_they_play_as_envs({1: one, 2: two})
        finally:
            server.terminate()


def assert_they_play_as_envs(clients):
    envs = {
        seed: gym.make("Blackjack/Shoe-v0", observation="text", answer_key=True) for seed in clients
    }
    for seed, client in clients.items():
        assert client.reset(seed=seed).observation["prompt"] == envs[seed].reset(seed=seed)[0]
    for reply in ["Answer: bet 2", "hit", "no idea", "stand"] * 3:
        for seed, client in clients.items():
            prompt, _, _, _, info = envs[seed].step(reply)
            result = client.step({"message": reply})
            unusable = info["illegal_action"]
            assert result.observation == {
                "metadata": {},
                "prompt": prompt,
                "unusable": unusable,
                "net": info["net"],
            }
            assert result.reward == pytest.approx(-info["regret"] - 0.5 * unusable)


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


def test_the_documented_grpo_recipe_learns(tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (recipe,) = re.findall(r"```py\n(.*?)```", (ROOT / "docs/language.md").read_text(), re.DOTALL)
    recipe = recipe.replace("HuggingFaceTB/SmolLM2-135M-Instruct", tiny_model)
    recipe = recipe.replace("10_000", "100").replace("=1e-5", "=1e-2, max_steps=40, use_cpu=True")
    names = {}
    exec(recipe, names)
    paid = [entry["reward"] for entry in names["trainer"].state.log_history if "reward" in entry]
    assert paid[0] < -0.6 < -0.4 < paid[-1]


def test_the_training_script_draws_its_curves(tiny_model, tmp_path):
    flags = ["--model", tiny_model, "--minutes", "0.01"]
    script = [sys.executable, ROOT / "scripts/train_language_model.py", *flags]
    lines = subprocess.check_output(script, cwd=tmp_path, text=True).splitlines()
    assert {line.split(":")[0] for line in lines} == {"exact values", "chips"}
    assert (tmp_path / "language.png").read_bytes().startswith(b"\x89PNG")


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
