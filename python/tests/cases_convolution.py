"""Random valid calls of convolution and of the cross-entropy loss."""

import math

import torch
import torch.nn.functional as F
from entry_cases import NARROW, Out, case, f32, wide


def convolved(x, weight, bias, stride, padding, dilation, transposed, extra, groups):
    """With padding before and after each axis, the first axis first."""
    last_first = [padding[2 * axis + side] for axis in range(len(stride))[::-1] for side in (0, 1)]
    x = x if transposed else F.pad(x, last_first)
    zeros = [0] * len(stride)
    y = torch.convolution(x, weight, bias, stride, zeros, dilation, transposed, extra, groups)
    return F.pad(y, [-n for n in last_first]) if transposed else y


@case("Convolution", NARROW)
def _(d):
    axes, groups, transposed = d.randint(1, 3), d.choice([1, 1, 2, 5]), d.random() < 0.4
    ins, outs = d.choice([1, 2, 7]), d.choice([1, 1, 3, 8])
    each = lambda *choices: d.choices(choices, k=axes)  # noqa: E731
    taps, stride, dilation = each(1, 2, 3, 4), each(1, 1, 2, 3, 4), each(1, 1, 1, 2, 3)
    two_sided = d.flag() and (axes == 2 or (axes == 1 and not transposed))
    before = each(0, 0, 1, 2, 5)
    after = each(0, 1, 3) if two_sided else before
    sides = [n for pair in zip(before, after, strict=True) for n in pair]
    extra = [d.randrange(max(pair)) * transposed for pair in zip(stride, dilation, strict=True)]
    lengths = []
    for axis in range(axes):
        span, padding = dilation[axis] * (taps[axis] - 1) + 1, before[axis] + after[axis]
        least = math.ceil((padding + 1 - span) / stride[axis]) + 1 if transposed else span - padding
        lengths.append(max(least, 1) + d.choice([0, 1, 2, 5, [70, 20, 3][axes - 1]]))
    if d.random() < 0.1:  # several bands of patches
        lengths[d.randrange(axes)] += 20000 // (groups * math.prod(lengths) * math.prod(stride))
    x = d.tensor([d.choice([1, 1, 2, 3, 0]), groups * ins, *lengths])
    channels = [groups * ins, outs] if transposed else [groups * outs, ins]
    weight = d.tensor(channels + taps, d.choice([d.dtype, d.dtype, f32]))
    bias = d.tensor([groups * outs]) if d.flag() else None
    geometry = stride, sides, dilation, transposed, extra, groups
    y, terms = (
        convolved(f(x), f(weight), None if bias is None else f(bias), *geometry)
        for f in (wide, lambda t: wide(t).abs())
    )
    out = Out(y, d.dtype, 4 if d.dtype == f32 else 0.6, terms)
    return x, weight, bias, stride, sides if two_sided else before, *geometry[2:], out, 0


@case("SoftmaxCrossEntropyWithLogits", NARROW)
def _(d):
    x = d.tensor(d.shape(2, 2))
    labels = d.tensor(x.shape, scale=1.0)
    terms, chances = -wide(labels) * torch.log_softmax(wide(x), 1), torch.softmax(wide(x), 1)
    # PyTorch's log_softmax cancels where one class has nearly all the chance.
    loss = Out(terms.sum(1), d.dtype, 4, terms.abs().sum(1) + 1e-7)
    return x, labels, loss, Out(chances - wide(labels), d.dtype, 4, chances)


def refused_convolution(*words, **changes):
    named = {"x": X, "weight": torch.ones(6, 2, 3), "bias": None, "stride": [1], "padding": [0]}
    named |= {"dilation": [1], "transposed": False, "extra": [0], "groups": 2}
    named |= {"out": torch.ones(1, 6, 3), "math": 0}
    return "Convolution", [*(named | changes).values()], *words


X, SQUARE = torch.ones(1, 4, 5), torch.ones(4, 3, 3)
# fmt: off
REFUSALS = [
    refused_convolution("input", "once padded", padding=[1 << 30], stride=[1 << 30]),
    refused_convolution("input has rank 2", x=X[0]),
    refused_convolution("weight has rank 2", weight=X[0]),
    refused_convolution("weight has shape [6, 2, 3]", "4 channels", groups=1),
    refused_convolution("weight has shape [6, 2, 0]", weight=torch.ones(6, 2, 0)),
    refused_convolution("weight has shape [5, 2, 3]", weight=torch.ones(5, 2, 3)),
    refused_convolution("weight has shape [6, 2, 3]", transposed=True),
    refused_convolution("groups is 0", groups=0),
    refused_convolution("bias has shape [4]", bias=torch.ones(4)),
    refused_convolution("stride is [0]", stride=[0]),
    refused_convolution("stride is [1, 1]", stride=[1, 1]),
    refused_convolution("dilation is [4611686018427387904]", dilation=[1 << 62]),
    refused_convolution("padding is [-1]", padding=[-1]),
    refused_convolution("padding is [0, 0]", weight=SQUARE, transposed=True, padding=[0, 0]),
    refused_convolution("outputPadding is [1]", weight=SQUARE, transposed=True, extra=[1]),
    refused_convolution("input has shape [1, 4, 5]", "no output", dilation=[3]),
    refused_convolution("cubeMathType is 5", math=5),
    ("SoftmaxCrossEntropyWithLogits", [X, X, X[0, 0], X], "features has rank 3"),
    ("SoftmaxCrossEntropyWithLogits", [X[0], X[0, :1], X[0, :, 0], X[0]], "labels has shape"),
]
# fmt: on
