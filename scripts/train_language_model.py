"""Trains a small language model on the exam's `basic` track, on a CPU, and draws the curves.

It trains once with exact rewards and once with chips, by a group-relative policy gradient. The
model answers in one token, among the legal moves. Needs the `language` extra.
"""

import argparse
import copy
import time
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO

import numpy as np
import torch
from matplotlib.figure import Figure
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from bj_env import Action, Rules, Table
from bj_env.errors import FileError
from bj_env.game.hand_values import view_values
from bj_env.language import grade, questions, reward
from bj_env.language.exam import Question
from bj_env.prompts.prompt import view_in_words
from bj_env.text.files import check_writable, write_atomically

WORDS = [move.word for move in Action]
PROMPTS_A_STEP = 8
SAMPLES_A_PROMPT = 16
LEARNING_RATE = 1e-4
WARM_UP_STEPS = 10
ENTROPY_BONUS = 0.2  # with much less, it falls into always standing
EXPLORING = 0.15  # added to each legal move's probability of being tried
ILLEGAL = -1e9  # as a logit
EXAMS = 3
# About twice as fast on a CPU that has it, and ten times as slow on another.
HAS_BFLOAT16 = any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)

Pay = Callable[[Question, str], float]


class Player:
    def __init__(self, name: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        self.model.get_input_embeddings().requires_grad_(False)
        layers = self.model.base_model.layers
        layers[: len(layers) // 2].requires_grad_(False)  # which saves a third of a step's work
        self.first_tokens = [self.tokens(f" {word}")[0] for word in WORDS]

    def tokens(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False)["input_ids"])

    def log_probabilities(self, asked: Sequence[Question]) -> torch.Tensor:
        """[question, move]. The rules, which open every prompt, go through the model once."""
        prompts = [self.tokens(f"{question['prompt']}\nAnswer:") for question in asked]
        columns = enumerate(zip(*prompts, strict=False))
        shared = next((at for at, column in columns if len(set(column)) > 1), len(prompts[0]) - 1)
        rests = [torch.tensor(prompt[shared:]) for prompt in prompts]
        body = self.model.base_model
        cache = DynamicCache()
        padded = torch.nn.utils.rnn.pad_sequence(rests, batch_first=True)
        with torch.autocast("cpu", enabled=HAS_BFLOAT16, cache_enabled=False):
            with torch.no_grad():
                body(torch.tensor([prompts[0][:shared]]), cache=cache)
            cache.batch_repeat_interleave(len(asked))
            states = body(padded, cache=cache).last_hidden_state
        last = states[range(len(asked)), [len(rest) - 1 for rest in rests]]
        logits = last @ self.model.get_output_embeddings().weight[self.first_tokens].T
        is_legal = torch.tensor([[word in each["values"] for word in WORDS] for each in asked])
        return torch.log_softmax(logits.masked_fill(~is_legal, ILLEGAL), 1)

    @torch.no_grad()
    def regret(self, exam: Sequence[Question]) -> float:
        batches = (exam[start : start + 50] for start in range(0, len(exam), 50))
        moves = torch.cat([self.log_probabilities(batch).argmax(1) for batch in batches])
        return grade(exam, [WORDS[move] for move in moves]).regret


def decisions(seed: int) -> Iterator[Question]:
    """As the `basic` track's, each with its table, at which a move can be played for chips."""
    table = Table(Rules(penetration=0), seed=seed, chips=np.inf)
    while True:
        table.bet(1)
        while table.legal_actions:
            values = {move.word: value for move, value in view_values(table.view()).items()}
            yield {
                "prompt": view_in_words(table.view()),
                "values": values,
                "table": copy.copy(table),
            }
            table.act(max(values, key=values.__getitem__))


def chips(question: Question, move: str) -> float:
    """What the round wins with this move, new hidden cards, and the best play afterwards."""
    table = question["table"].clone(int(torch.randint(2**62, ())))
    table.act(move)
    while table.legal_actions:
        values = view_values(table.view())
        table.act(max(values, key=values.__getitem__))
    return float(table.view().seats[0].net)


def train(player: Player, pay: Pay, minutes: float, seed: int) -> Iterator[tuple[float, float]]:
    """Gives the CPU minutes spent on training, and the regret, now and then."""
    exam = questions("basic", 600, seed=1)
    dealt = decisions(seed)
    optimiser = torch.optim.Adam(player.model.parameters(), LEARNING_RATE, fused=True)
    spent = 0.0
    steps = 0
    for exam_at in np.linspace(0, minutes, EXAMS + 1):
        while spent < exam_at:
            started = time.process_time()
            left = 1 - spent / minutes
            steps = steps + 1
            rate = LEARNING_RATE * min(steps / WARM_UP_STEPS, 1, 2 * left)
            optimiser.param_groups[0]["lr"] = rate
            asked = [next(dealt) for _ in range(PROMPTS_A_STEP)]
            loss(player, asked, pay).backward()
            torch.nn.utils.clip_grad_norm_(player.model.parameters(), 1)
            optimiser.step()
            optimiser.zero_grad()
            spent += (time.process_time() - started) / 60
        yield spent, player.regret(exam)


def loss(player: Player, asked: list[Question], pay: Pay) -> torch.Tensor:
    """The entropy bonus is part of the reward, so it pulls even on a move that is all but lost."""
    log_probabilities = player.log_probabilities(asked)
    tried = log_probabilities.exp() + EXPLORING * (log_probabilities > ILLEGAL / 2)
    moves = torch.multinomial(tried, SAMPLES_A_PROMPT, replacement=True)
    groups = zip(asked, moves.tolist(), strict=True)
    paid = torch.tensor([[pay(question, WORDS[m]) for m in group] for question, group in groups])
    of_moves = log_probabilities.gather(1, moves)
    paid -= ENTROPY_BONUS * of_moves.detach()
    return -((paid - paid.mean(1, keepdim=True)) * of_moves).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--minutes", type=float, default=24, help="of CPU, for each reward")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", default="language.png")
    parser.add_argument("--force", action="store_true", help="replace the picture")
    given = parser.parse_args()
    try:
        check_writable(given.out, overwrite=given.force)
    except FileError as error:
        parser.error(str(error))
    torch.set_num_threads(1)
    figure = Figure((6, 3.6), layout="constrained")
    picture = BytesIO()
    axes = figure.subplots()
    for name, pay in {"exact values": reward, "chips": chips}.items():
        torch.manual_seed(given.seed)
        curve = []
        for minutes, regret in train(Player(given.model), pay, given.minutes, given.seed):
            print(f"{name}: {minutes:.1f} CPU minutes, regret {regret:.2%}", flush=True)
            curve.append((minutes, 100 * regret))
        axes.plot(*zip(*curve, strict=True), marker="o", label=name)
    axes.set(xlabel="CPU minutes of training", ylabel="Regret on basic, % of a bet", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.legend(title="Reward")
    figure.savefig(picture, format="png", dpi=120)
    write_atomically(given.out, picture.getvalue(), overwrite=given.force)


if __name__ == "__main__":
    main()
