"""The programs as PyTorch functions on tensors: `program(name)(*arguments(inputs))`.

Most keep their text, with PyTorch's functions under NumPy's names. The rest are written here.
"""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch

from workloads.plain import WORKLOADS
from workloads.workload import Program, rebound, unlabelled

SAME_NAMES = "arcsin arctan2 clip cos exp log maximum mean minimum pi roll sin sqrt sum tanh where"
NUMPY = SimpleNamespace(
    **{name: getattr(torch, name) for name in SAME_NAMES.split()},
    degrees=torch.rad2deg,
    max=torch.amax,
    radians=torch.deg2rad,
    var=lambda x, axis, keepdims: torch.var(x, axis, correction=0, keepdim=keepdims),
)


def nearest_neighbour(queries, points):
    distances = ((queries[:, None, :] - points[None, :, :]) ** 2).sum(-1).sqrt()
    distance, index = distances.min(1)
    return index, distance


def heat_equation(u, alpha):
    new = u.clone()
    new[1:-1, 1:-1] = u[1:-1, 1:-1] + alpha * (
        u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
    )
    return new


def rgb_to_ycbcr(image):
    r, g, b = image.float().unbind(-1)
    y = 0.299 * r + 0.587 * g + 0.114 * b
    cb = 128 - 0.168736 * r - 0.331264 * g + 0.5 * b
    cr = 128 + 0.5 * r - 0.418688 * g - 0.081312 * b
    return torch.stack([y, cb, cr], -1).round().clamp(0, 255).to(torch.uint8)


def vegetation_index(red, infrared, cloudy):
    red, infrared = red.double() / 10000, infrared.double() / 10000
    ndvi = torch.where(cloudy, torch.nan, (infrared - red) / (infrared + red))
    return ndvi.nanmean(0), ndvi.nan_to_num(-torch.inf).amax(0)


def audio_compressor(samples, threshold, ratio):
    x = samples.float() / 32768
    level = 20 * torch.log10(x.abs().amax(1, keepdim=True) + 1e-6)
    gain = torch.where(level > threshold, (threshold - level) * (1 - 1 / ratio), 0) + 6
    y = torch.tanh(x * 10 ** (gain / 20))
    return y, y.square().mean().sqrt()


def gene_expression(counts, cases):
    levels = torch.log2(counts.double() / counts.sum(0) * 1e6 + 1)
    sick, healthy = levels[:, :cases], levels[:, cases:]
    change = sick.mean(1) - healthy.mean(1)
    return change, change / (sick.var(1) / sick.shape[1] + healthy.var(1) / healthy.shape[1]).sqrt()


def program(name: str) -> Program:
    """A new function at each call."""
    text = globals().get(name, WORKLOADS[name].program)
    return rebound(text, np=NUMPY, special=torch.special, pd=SimpleNamespace(DataFrame=dict))


def arguments(inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    return unlabelled(inputs, torch.tensor)


def prepared(name: str, inputs: tuple[Any, ...]) -> Callable[[], Any]:
    return partial(torch.compile(program(name), dynamic=False, fullgraph=True), *arguments(inputs))


def warm_up() -> None:
    torch.compile(lambda x: x + 1)(torch.ones(100_000))
