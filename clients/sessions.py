"""A model in llama.cpp, in a process of its own, since both libraries read their settings once."""

import multiprocessing
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Result = TypeVar("Result")
Llama = Any  # llama_cpp.Llama. Importing that starts the back ends, so only a session does.

TEXT = (
    b"The river rises in the hills to the north and runs south for two hundred miles. Barges once"
    b" carried grain and timber down it to the port, where the goods were loaded onto ships. "
)


@dataclass
class Setup:
    model: Path
    on_lanewise: bool  # or else on llama.cpp's own CPU back end
    fused_attention: bool = True
    threads: int = 2
    variables: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)  # of llama_cpp.Llama


_model: Llama = None


def _load(setup: Setup, log: Path) -> None:
    global _model
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), 2)
    # With no Ascend device in sight, the CPU back end runs as it would in a build without one.
    os.environ["ASCEND_RT_VISIBLE_DEVICES"] = "0" if setup.on_lanewise else "63"
    os.environ["LANEWISE_THREADS"] = str(setup.threads)
    os.environ.update(setup.variables)
    import llama_cpp

    _model = llama_cpp.Llama(
        str(setup.model),
        n_gpu_layers=-1,
        n_ctx=1024,
        n_threads=setup.threads,
        n_threads_batch=setup.threads,
        flash_attn=setup.fused_attention,
        **setup.options,
    )


def _apply(work: Callable[[Llama], Result]) -> Result:
    return work(_model)


@dataclass
class Session:
    process: ProcessPoolExecutor
    log: Path  # the process's stderr

    def run(self, work: Callable[[Llama], Result]) -> Result:
        return self.process.submit(_apply, work).result()


@contextmanager
def session(setup: Setup) -> Iterator[Session]:
    with (
        tempfile.NamedTemporaryFile() as file,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
    ):
        log = Path(file.name)
        try:
            process.submit(_load, setup, log).result()
            yield Session(process, log)
        except BrokenProcessPool:
            ending = log.read_text(errors="replace")[-3000:]
            raise RuntimeError(f"llama.cpp ended with {setup}:\n{ending}") from None


def tokens_of(model: Llama, count: int) -> list[int]:
    return list(model.tokenize(TEXT * count)[:count])


def logits(model: Llama) -> NDArray[np.float32]:
    """Of 24 tokens as one batch, and of 8 more one by one. It needs the option logits_all."""
    tokens = tokens_of(model, 32)
    model.reset()
    model.eval(tokens[:24])
    for token in tokens[24:]:
        model.eval([token])
    return np.array(model.scores[: len(tokens)])


def answer(model: Llama) -> str:
    question = [{"role": "user", "content": "What is the capital of France?"}]
    model.reset()
    reply = model.create_chat_completion(question, max_tokens=16, temperature=0)
    return str(reply["choices"][0]["message"]["content"])


def close(model: Llama) -> None:
    model.close()


def _rate(model: Llama, batches: list[list[int]]) -> float:
    model.reset()
    start = time.perf_counter()
    for batch in batches:
        model.eval(batch)
    return sum(map(len, batches)) / (time.perf_counter() - start)


def generation_rate(model: Llama) -> float:
    """Tokens a second, over the first 32, without sampling."""
    return _rate(model, [[token] for token in tokens_of(model, 32)])


def prompt_rate(model: Llama) -> float:
    return _rate(model, [tokens_of(model, 512)])


def peak_megabytes(_: Llama) -> float:
    """Of the whole process. getrusage() would count the parent's peak too."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024e-6
