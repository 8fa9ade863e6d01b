"""Trains a small language model on a track of the exam, on a CPU, and grades it.

It learns by a group-relative policy gradient, from exact rewards or from chips. The model answers
in one token, among the legal moves. On `rules`, the exam's games are ones that training never saw.
Needs the `language` extra.
"""

import argparse
import copy
import itertools
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from bj_env import Action, Rules, Table
from bj_env.game.hand_values import view_values
from bj_env.language import Grade, grade, questions, reward
from bj_env.language.exam import Question, draw_game
from bj_env.language.grading import baselines
from bj_env.prompts.prompt import view_in_words

WORDS = [move.word for move in Action]
PROMPTS_A_STEP = 8
SAMPLES_A_PROMPT = 16
LEARNING_RATE = 1e-4
WARM_UP_STEPS = 10
ENTROPY_BONUS = 0.2  # with much less, it falls into always standing
EXPLORING = 0.15  # added to each legal move's probability of being tried
ILLEGAL = -1e9  # as a logit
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
    def sit(self, exam: Sequence[Question]) -> Grade:
        # A batch shares the rules that open its prompts.
        moves: dict[str, str] = {}
        for _, group in itertools.groupby(sorted(exam, key=game_of), game_of):
            asked = list(group)
            for start in range(0, len(asked), 50):
                batch = asked[start : start + 50]
                best = self.log_probabilities(batch).argmax(1)
                moves |= {each["id"]: WORDS[move] for each, move in zip(batch, best, strict=True)}
        return grade(exam, moves)


def game_of(question: Question) -> str:
    return str(question["game"])


def decisions(rules: Rules, seed: int) -> Iterator[Question]:
    """As the exam's, each with its table, at which a move can be played for chips."""
    table = Table(rules, seed=seed, chips=np.inf)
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


def train(player: Player, track: str, pay: Pay, minutes: float, seed: int) -> int:
    """For so many CPU minutes. Each step is of one game. Returns the steps that it took."""
    rng = np.random.default_rng(seed)
    optimiser = torch.optim.Adam(player.model.parameters(), LEARNING_RATE, fused=True)
    started = time.process_time()
    steps = 0
    while (share_left := 1 - (time.process_time() - started) / 60 / minutes) > 0:
        steps += 1
        rate = LEARNING_RATE * min(steps / WARM_UP_STEPS, 1, 2 * share_left)
        optimiser.param_groups[0]["lr"] = rate
        dealt = decisions(draw_game(track, "train", rng), int(rng.integers(2**63)))
        loss(player, list(itertools.islice(dealt, PROMPTS_A_STEP)), pay).backward()
        torch.nn.utils.clip_grad_norm_(player.model.parameters(), 1)
        optimiser.step()
        optimiser.zero_grad()
    return steps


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
    parser.add_argument("--track", choices=("basic", "rules"), default="rules")
    parser.add_argument("--reward", choices=("exact", "chips"), default="exact")
    parser.add_argument("--minutes", type=float, default=30, help="of CPU")
    parser.add_argument("--count", type=int, default=300, help="of the exam's questions")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    exam = questions(given.track, given.count)
    torch.set_num_threads(1)
    torch.manual_seed(given.seed)
    player = Player(given.model)
    pay = reward if given.reward == "exact" else chips
    steps = train(player, given.track, pay, given.minutes, given.seed)
    for name, graded in {f"after {steps} steps": player.sit(exam), **baselines(exam)}.items():
        print(f"{name}: regret {graded.regret:.2%}, 95% interval {graded.interval}")


if __name__ == "__main__":
    main()
