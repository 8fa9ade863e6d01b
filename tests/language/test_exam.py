import json
import math
from functools import cache

import gymnasium as gym
import numpy as np
import pytest

from bj_env import Rules, move_values, solve
from bj_env.errors import InputError
from bj_env.language import TRACKS, Reply, grade, questions, reward


@cache
def longest_exam(track):
    return questions(track, 1500 if track == "basic" else 1000, seed=1)


def exam(track, count=1000):
    return longest_exam(track)[:count]


@cache
def for_training(track):
    return questions(track, 200, seed=1, split="train")


def best(question):
    return max(question["values"], key=question["values"].get)


@pytest.mark.slow
def test_the_env_and_the_exam_share_a_prompt_and_values():
    env = gym.make("Blackjack/Round-v0", observation="text")
    checked = 0
    for question in exam("basic")[:100]:
        *hand, _, up = question["hand"].split()
        if len(hand) == 2 and "Another" not in question["prompt"]:
            prompt, _ = env.reset(options={"cards": [hand[0], up, hand[1], "5"]})
            values = {move.word: ev for move, ev in move_values(hand, up, "six-deck").items()}
            assert prompt == question["prompt"]
            assert question["values"] == pytest.approx(values, abs=1e-12)
            checked += 1
    assert checked > 50


@pytest.mark.slow
def test_a_counting_question_holds_all_that_its_values_depend_on():
    asked = [each for each in exam("counting")[:200] if "Another" not in each["prompt"]]
    for question in asked:
        rules = Rules(decks=int(question["prompt"].split()[4]), insurance=True)
        line = question["prompt"].split("with the cards above: ")[1].split(".")[0]
        gone = [int(part.split(": ")[1]) for part in line.split(", ")]
        unseen = np.array([4] * 9 + [16]) * rules.decks - gone
        *hand, _, up = question["hand"].split()
        values = {"insure": 1.5 * unseen[9] / unseen.sum() - 0.5, "decline": 0}
        if "insure" not in question["values"]:
            values = {m.word: ev for m, ev in move_values(hand, up, rules, unseen=unseen).items()}
        assert question["values"] == pytest.approx(values, abs=1e-12)
    assert any(best(question) == "insure" for question in asked)


@pytest.mark.slow
@pytest.mark.parametrize("track", TRACKS)
def test_a_seed_fixes_the_questions_and_training_has_others(track):
    asked = exam(track)
    training = for_training(track)
    assert json.loads(json.dumps(asked[:20])) == questions(track, 20, seed=1)
    assert asked[0]["prompt"] != questions(track, 1, seed=2)[0]["prompt"] != training[0]["prompt"]
    games = [{each["prompt"].split("\n")[0] for each in part} for part in (asked, training)]
    assert games[0].isdisjoint(games[1]) == (track != "basic")
    perfect = grade(asked, list(map(best, asked)))
    assert (perfect.regret, perfect.unusable, perfect.mistakes) == (0, 0, ())


@pytest.mark.parametrize("track", TRACKS)
def test_a_memorised_chart_is_enough_on_basic_alone(track):
    graded = grade(exam(track), [question["chart"] for question in exam(track)])
    assert graded.unusable == 0
    assert (
        graded.regret < 1e-4 if track == "basic" else graded.regret > 2 * graded.margins["regret"]
    )


@pytest.mark.slow
def test_regret_is_by_the_round():
    """Never doubling loses what the solver says that it does: within 3 standard errors."""
    asked = exam("basic", 1500)
    hands = [{m: ev for m, ev in each["values"].items() if m != "double"} for each in asked]
    graded = grade(asked, [max(values, key=values.get) for values in hands])
    lost = solve().optimal_ev - solve(Rules(double_on="none")).optimal_ev
    assert abs(graded.regret - lost) < 1.5 * graded.margins["regret"]


@pytest.mark.slow
@pytest.mark.parametrize("track", TRACKS)
@pytest.mark.parametrize("slips", [0, 0.003, 0.03, 1])
def test_intervals_cover_from_200_questions(track, slips):
    """Exams are drawn from a pool whose regret is known. The floor is 3 standard errors down."""
    rng = np.random.default_rng(1)
    pool = exam(track)
    tries = 100
    moves = [
        {
            q["id"]: str(rng.choice(list(q["values"]))) if rng.random() < slips else q["chart"]
            for q in pool
        }
        for _ in "ab"
    ]
    truth, other = (grade(pool, each) for each in moves)
    covered = np.zeros(2)
    for _ in range(tries):
        drawn = rng.choice(pool, 200)
        asked = [question | {"id": number} for number, question in enumerate(drawn)]
        one, two = (grade(asked, [each[q["id"]] for q in drawn]) for each in moves)
        gap, margin = one.minus(two)
        covered += (
            one.interval[0] <= truth.regret <= one.interval[1],
            abs(gap - truth.minus(other).regret) <= margin,
        )
    assert min(covered) / tries > 0.95 - 3 * math.sqrt(0.95 * 0.05 / tries)


def test_a_grade_charges_an_unusable_answer_as_the_worst_move():
    asked = exam("basic")[:50]
    worst = grade(asked, [min(each["values"], key=each["values"].get) for each in asked])
    unusable = grade(asked, ["?"] * 50)
    assert (unusable.regret, unusable.unusable, unusable.margins) == (
        worst.regret,
        1,
        {"regret": None},
    )
    costs = [mistake.cost for mistake in unusable.mistakes]
    assert costs == sorted(costs, reverse=True)
    for answers, cause in [(["hit"], "50 answers"), ([None] * 50, "not text"), ({}, "Missing")]:
        with pytest.raises(InputError, match=cause):
            grade(asked, answers)


def test_repeats_are_averaged_and_faults_are_counted_apart():
    asked = exam("basic")[:200]
    stands, hits = (grade(asked, [move] * 200) for move in ("stand", "hit"))
    assert grade(asked, [["stand", "hit"]] * 200).regret == pytest.approx(
        (stands.regret + hits.regret) / 2
    )
    assert grade(asked, [["stand"] * 9] * 200).interval == pytest.approx(stands.interval)
    assert sum(kind.regret for kind in stands.by_move.values()) == pytest.approx(stands.regret)
    assert (stands.by_move["stand"].right, stands.by_move["hit"].right) == (1, 0)

    mixed = [[best(q), "?", Reply(best(q), "cut off"), Reply("hit", "error")] for q in asked]
    graded = grade(asked, mixed)
    assert (graded.unusable, graded.cut_off, graded.errors, graded.usable_regret) == (
        1 / 3,
        1 / 3,
        200,
        0,
    )
    assert graded.regret == pytest.approx(2 / 3 * grade(asked, ["?"] * 200).regret)
    one_lost = grade(asked, [Reply("", "error"), *["stand"] * 199])
    assert one_lost.regret == pytest.approx(grade(asked[1:], ["stand"] * 199).regret)
    assert one_lost.minus(stands).regret == 0


def test_a_file_of_answers_may_hold_epochs_errors_and_replies_that_were_cut_off(bj, tmp_path):
    lines = [{"answer": "hit"}, {"answer": "hit", "cut_off": True}, {"error": "timed out"}]
    records = ({"id": "basic-exam-v3-1-1", "epoch": n, **line} for n, line in enumerate(lines))
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    (model,) = bj("exam --count 1 a.jsonl --json").json["models"]
    assert (model["cut_off"], model["errors"], model["version"]) == (0.5, 1, 3)
    first = '{"id": "basic-exam-v3-1-1", '
    (tmp_path / "a.jsonl").write_text(first + '"answer": null, "cut_off": true}')
    assert bj("exam --count 1 a.jsonl --json").json["models"][0]["cut_off"] == 1
    (tmp_path / "a.jsonl").write_text(first + '"answer": "hit", "cut_off": "false"}')
    assert "true or false" in bj("exam --count 1 a.jsonl").refusal
    (tmp_path / "a.jsonl").write_text('{"id": "basic-exam-1-1", "answer": "hit"}')
    assert "version 3" in bj("exam --count 1 a.jsonl").refusal


def write_answers(path, answers, encoding="utf-8"):
    lines = [json.dumps({"id": name, "answer": text}, ensure_ascii=False) for name, text in answers]
    path.write_text("\r\n".join(lines), encoding=encoding, newline="")
    return path


@pytest.mark.slow
def test_bj_exam_writes_questions_and_ranks_answers(bj, tmp_path):
    file = tmp_path / "questions.jsonl"
    asked = exam("rules")[:200]
    bj("exam", "--track", "rules", "--count", "200", "--out", file)
    assert list(map(json.loads, file.read_text().splitlines())) == asked
    assert "already exists" in bj("exam", "--out", file).refusal
    wild = write_answers(
        tmp_path / "wild", [(q["id"], "\x1b[2J[red]\u2028") for q in asked], "utf-16"
    )
    good = write_answers(tmp_path / "good", [(q["id"], best(q)) for q in reversed(asked)])
    shown = bj("exam", "--questions", file, wild, good).out
    assert shown.index("good") < shown.index("wild") < shown.index("(six-deck chart)")
    assert r"\x1b[2J[red]" in shown
    first, second = json.loads(bj("exam", "--questions", file, wild, good, "--json").out)["models"]
    assert (first["regret"], second["unusable"]) == (0, 1)
    assert second["behind_best"]["regret"] == pytest.approx(second["regret"])


@pytest.mark.parametrize(
    ("last_line", "cause"),
    [
        ("", "Missing answers: 'basic-exam-v3-1-2'"),
        ('{"id": "basic-exam-v3-1-1", "answer": "hit"}', "repeats 'basic-exam-v3-1-1'"),
        ('{"id": "basic-exam-v3-1-2", "answer": "hi', "damaged at line 2"),
        ('{"id": "basic-exam-v3-1-2", "answer": null}', "\"error\": 'basic-exam-v3-1-2'"),
        ('{"id": "basic-exam-v3-1-2"}', "no \"answer\" for 'basic-exam-v3-1-2'"),
        ('{"id": "rules-exam-v3-1-2", "answer": "hit"}', "not asked: 'rules-exam-v3-1-2'"),
    ],
)
def test_a_faulty_answer_is_named_and_never_scored(bj, tmp_path, last_line, cause):
    file = tmp_path / "answers.jsonl"
    file.write_text(f'{{"id": "basic-exam-v3-1-1", "answer": "hit"}}\n{last_line}')
    assert cause in bj("exam", "--count", "2", file).refusal


def test_answers_to_version_2_grade_with_a_notice(bj, tmp_path):
    (question,) = questions("basic", 1)
    for version in (2, 3):
        write_answers(tmp_path / "a", [(f"basic-exam-v{version}-1-1", best(question))])
        run = bj("exam --count 1 a --json")
        (model,) = run.json["models"]
        assert (model["regret"], model["version"]) == (0, version)
        assert ("no second asking" in run.err) == (version == 2)


def test_a_model_whose_missing_answers_could_change_its_place_has_none(bj, tmp_path):
    asked = questions("basic", 40)
    for name, errors in {"filtered": 29, "nearly": 1}.items():
        lines = [
            {"id": each["id"], "answer": best(each), "error": number < errors}
            for number, each in enumerate(asked)
        ]
        (tmp_path / name).write_text("\n".join(map(json.dumps, lines)))
    write_answers(tmp_path / "stands", [(each["id"], "stand") for each in asked])
    for name, expected in {"filtered": [1, None], "nearly": [1, 2]}.items():
        models = bj("exam --count 40 --json stands", name).json["models"]
        assert [model["place"] for model in models] == expected
    assert "filtered has no place" in bj("exam --count 40 filtered stands").out


def test_training_questions_come_as_in_play():
    """Unweighted, the chart is wrong as often as in the weighted exam: within 4 standard errors."""
    trained, asked = for_training("counting"), exam("counting", 200)
    in_play = np.average(
        [q["chart"] != best(q) for q in asked], weights=[q["weight"] for q in asked]
    )
    drawn = np.mean([q["chart"] != best(q) for q in trained])
    assert abs(drawn - in_play) < 4 * math.sqrt(2 * in_play * (1 - in_play) / 200)


def test_reward_takes_a_chat_completion():
    question = {"values": {"stand": -0.5, "hit": -0.25}}
    assert reward(question, [{"role": "assistant", "content": "Answer: stand"}]) == -0.25
    assert reward(question, [{"role": "assistant", "content": None, "tool_calls": []}]) == -0.75
    for answer in ([], [{"role": "user", "content": "hit"}], Reply("hit"), None):
        with pytest.raises(InputError, match="assistant"):
            reward(question, answer)
