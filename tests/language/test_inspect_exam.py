"""The exam under the real Inspect, with scripted mocks in place of models."""

import asyncio

import pytest

from bj_env.language import grade, questions

pytestmark = pytest.mark.libraries


@pytest.fixture
def sit(tmp_path, bj):
    """Each of `turns` is a reply's text and stop reason. Inspect and `bj exam` must agree."""
    import inspect_ai
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    from bj_env.language.inspect_task import blackjack

    def run(*turns, **limits):
        async def answer(messages, *_):
            text, reason = turns[len(messages) // 2]
            if reason == "raises":
                raise RuntimeError(text)
            if reason == "hangs":
                await asyncio.Event().wait()
            output = ModelOutput.from_content("mock", text, stop_reason=reason)
            output.usage = ModelUsage(input_tokens=100, output_tokens=50, total_tokens=150)
            return output

        model = get_model("mockllm/model", custom_outputs=answer, memoize=False)
        (log,) = inspect_ai.eval(
            blackjack(count=3), model, log_dir=str(tmp_path), display="none", **limits
        )
        (graded,) = bj("exam --json", log.location).json["models"]
        metrics = log.results.scores[0].metrics
        for name in ("regret", "unusable", "cut_off", "asked_twice", "errors"):
            assert metrics[name].value == pytest.approx(graded[name])
        return graded

    return run


def test_only_an_unclear_reply_is_asked_for_again(sit):
    stands = grade(questions("basic", 3), ["stand"] * 3).regret
    once = sit(("Answer: stand", "stop"))
    twice = sit(("I will stay.", "stop"), ("stand", "stop"))
    assert (once["asked_twice"], twice["asked_twice"]) == (0, 1)
    assert once["regret"] == twice["regret"] == pytest.approx(stands)


@pytest.mark.parametrize("reason", ["stop", "content_filter", "raises"])
def test_a_second_asking_that_fails_leaves_the_reply_unusable(sit, reason):
    graded = sit(("Hmm.", "stop"), ("No.", reason), fail_on_error=False)
    assert (graded["unusable"], graded["asked_twice"], graded["errors"]) == (1, 1, 0)


@pytest.mark.parametrize(
    ("reason", "limits"),
    [("stop", {"token_limit": 120}), ("hangs", {"time_limit": 1}), ("model_length", {})],
)
def test_a_reply_that_meets_a_limit_is_cut_off(sit, reason, limits):
    graded = sit(("Answer: stand", reason), **limits)
    assert (graded["cut_off"], graded["errors"]) == (1, 0)
