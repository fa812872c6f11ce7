"""distilgpt2 under torch.compile's lanewise back end, beside the default one and eager PyTorch."""

import copy
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from report import Comparison, Report, figure, ratio, table
from stopwatch import REST, is_quick, race, repeated
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "distilbert/distilgpt2"
PROMPT = "The quickest way to add up a long column of numbers is"
NEW_TOKENS = 32
BATCH = 4, 128  # sequences, and tokens in each
ROUNDS = 15  # the page faults of a step's large tensors make its time vary by a fifth
BACKENDS = {"Lanewise": "lanewise", "default": "inductor"}
PEERS = ("default", "eager")


def generate(model: Any, prompt: Any) -> Any:
    lengths = {"min_new_tokens": NEW_TOKENS, "max_new_tokens": NEW_TOKENS}
    return model.generate(**prompt, **lengths, do_sample=False, pad_token_id=0)


def gradients(model: Any, tokens: Any) -> list[Any]:
    torch.manual_seed(0)
    model.zero_grad()
    model(tokens, labels=tokens, use_cache=False).loss.backward()
    return [parameter.grad for parameter in model.parameters()]


def check_tokens(who: str, tokens: Any, expected: Any) -> None:
    assert torch.equal(tokens, expected), f"{who} generates other tokens"


def check_gradients(who: str, found: list[Any], expected: list[Any]) -> None:
    """The default back end draws dropout's masks in a way of its own."""
    if who == "default":
        return
    for gradient, wanted in zip(found, expected, strict=True):
        assert (gradient - wanted).norm() <= 1e-4 * wanted.norm(), f"{who} has other gradients"


def contest(
    model: Any, job: Callable[[Any], Any], check: Callable[[str, Any, Any], None], dynamic: bool
) -> tuple[dict[str, float], dict[str, float]]:
    """By contender, the milliseconds that the job takes, and the seconds of its first run."""
    torch.compiler.reset()
    models, first_runs, expected = {"eager": model}, {}, job(model)
    for who, backend in BACKENDS.items():
        if is_quick() and who != "Lanewise":
            continue
        models[who] = twin = copy.deepcopy(model)
        twin.forward = torch.compile(twin.forward, backend=backend, dynamic=dynamic)
        start = time.perf_counter()
        result = job(twin)
        first_runs[who] = time.perf_counter() - start
        check(who, result, expected)
    field = {who: repeated(partial(job, twin)) for who, twin in models.items()}
    return race(field, 10**6, ROUNDS, REST), first_runs


def measure() -> Report:
    fewer_layers = {"n_layer": 1} if is_quick() else {}
    model = AutoModelForCausalLM.from_pretrained(MODEL, **fewer_layers)
    prompt = AutoTokenizer.from_pretrained(MODEL)(PROMPT, return_tensors="pt")
    tokens = torch.randint(model.config.vocab_size, BATCH, generator=torch.manual_seed(0))
    outcomes = {
        "generation": contest(model.eval(), partial(generate, prompt=prompt), check_tokens, True),
        "training": contest(
            model.train(), partial(gradients, tokens=tokens), check_gradients, False
        ),
    }
    leads = {
        peer: {job: t[peer] / t["Lanewise"] for job, (t, _) in outcomes.items() if peer in t}
        for peer in PEERS
    }
    rows = [
        [
            job.capitalize(),
            figure(times["Lanewise"]),
            *(ratio(leads[peer].get(job)) for peer in PEERS),
            *(figure(first_runs.get(who)) for who in BACKENDS),
        ]
        for job, (times, first_runs) in outcomes.items()
    ]
    header = "distilgpt2", "ms", "Over the default", "Over eager", "First run, s", "The default's"
    headline = Comparison(
        "distilgpt2, under our back end", "torch.compile's default", leads["default"]
    )
    return Report(table(header, rows), [headline])
