"""torch.compile(f, backend="lanewise"), beside eager PyTorch."""

import copy
import io
import logging
import random
from functools import partial

import lanewise
import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.testing import assert_close
from torch.utils.flop_counter import FlopCounterMode

OPERATORS = ("aten::", "prims::", "lanewise::")


@pytest.fixture(autouse=True)
def forgetful_dynamo():
    torch.compiler.reset()


def compiled(function, **options):
    return torch.compile(function, backend="lanewise", fullgraph=True, **options)


def operators_run_by(function, *args):
    """Those of PyTorch's that the call itself makes."""
    with torch.autograd.profiler.profile() as profile:
        function(*args)
    calls = [event for event in profile.function_events if event.name.startswith(OPERATORS)]
    return {event.name.removeprefix("aten::") for event in calls if event.cpu_parent not in calls}


def sharing(tensors):
    places = [x.untyped_storage() for x in tensors]
    return [places.index(place) for place in places]


def assert_same(function, ours, make_arguments, **tolerances):
    """In values, dtypes, strides and shared memory, of the results and of the arguments."""
    outcomes = []
    for form in (ours, function):
        torch.manual_seed(1)
        given = make_arguments()
        outcomes.append([x for x in (*form(*given), *given) if isinstance(x, torch.Tensor)])
    assert_close(*outcomes, equal_nan=True, **tolerances)
    assert sharing(outcomes[0]) == sharing(outcomes[1])
    for result, wanted in zip(*outcomes, strict=True):
        long = [axis for axis, length in enumerate(wanted.shape) if length > 1 and wanted.numel()]
        assert [result.stride(axis) for axis in long] == [wanted.stride(axis) for axis in long]


def test_it_has_lanewises_bits():
    x = torch.linspace(0, 9, 1000)
    assert torch.equal(compiled(lambda x: x.sin().sum())(x), lanewise.sum(lanewise.sin(x)))


def test_lanewises_own_functions_fuse():
    @lanewise.fuse
    def snake(x, a):
        return x + torch.sin(a * x) ** 2 / a

    def function(x, a):
        return lanewise.logsumexp(lanewise.multiply(snake(x, a).cos(), x.shape[0]), axis=1)

    x, a = torch.randn(4, 9, requires_grad=True), torch.rand(9).add(1).requires_grad_()
    ours, dy = compiled(function, dynamic=True), torch.randn(4)
    outcomes = [(y := form(x, a), *torch.autograd.grad(y, (x, a), dy)) for form in (ours, function)]
    assert_close(*outcomes)
    left = operators_run_by(lambda: torch.autograd.grad(ours(x, a), (x, a), dy))
    assert left <= {"detach", "view"}


def test_the_log_says_what_ran_where():
    log, handler = logging.getLogger("lanewise"), logging.StreamHandler(io.StringIO())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    compiled(lambda x: (x @ x).exp().sum())(torch.ones(2, 2))
    log.setLevel(logging.NOTSET)
    log.removeHandler(handler)
    assert handler.stream.getvalue().endswith("  PyTorch: mm\n  Lanewise: exp sum_1\n")


def test_options_are_refused():
    with pytest.raises(Exception, match="the lanewise back end takes no mode"):
        compiled(lambda x: x + 1, mode="max-autotune")(torch.ones(2))


def test_one_graph_serves_all_sizes_and_numbers():
    def function(x, n, scale):
        rows = x.reshape(x.shape[0] * x.shape[1], -1)[1:n] * scale + n
        return (
            rows.softmax(-1) / x.new_ones(n - 1, 1),
            x[:, -1].t() * 2,
            torch.sub(*x.split(x.shape[0] - 1), alpha=1 / n),
        )

    ours = compiled(function, dynamic=True)
    ours(torch.ones(3, 4, 5).double(), 6, 0.5)
    with torch.compiler.set_stance("fail_on_recompile"):
        for shape, n, scale in [((3, 4, 5), 7, 0.5), ((5, 3, 9), 4, -2.5), ((3, 4, 5), 9, 3.0)]:
            x = torch.randn(shape).double()
            assert_close(ours(x, n, scale), function(x, n, scale), rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.randn(2, 3, 4, 5).contiguous(memory_format=torch.channels_last),
        lambda: torch.randn(4, 6, 8)[1:, ::2].permute(2, 0, 1),
        lambda: torch.randn(3, 1).expand(2, 3, 4),
        lambda: torch.randn(3, 0, 2),
        lambda: torch.randn(3, 2, dtype=torch.complex64).conj(),
    ],
)
def test_layouts_and_aliases(make):
    def function(x):
        y = x.exp() + 1
        return y, y[1:], y.transpose(0, 1), y.clone(), x[0], x.clone(), y.sum(1), y.mean(0)

    assert_same(function, compiled(function), lambda: [make()])


def test_parts_of_a_split_go_to_pytorch_and_to_a_region():
    def function(x):
        q, k, v = (x + 1).chunk(3)
        return (q @ k.t() * v, k)

    assert_same(function, compiled(function), lambda: [torch.randn(9, 3)])


def test_decompositions():
    def function(x, y):
        padded = F.pad(x, (2, 0, 1, 3), "reflect") + F.pad(x.sin(), (1, 1, 4, 0), "replicate")
        return (
            padded,
            torch.linalg.cross(x + 1, y),
            x.repeat(2, 1, 3, 2),
            y.repeat(1, 1, 1),
            x.tril(),
        )

    def make():
        return torch.randn(2, 5, 3), torch.randn(1, 5, 3)

    ours = compiled(function)
    assert_same(function, ours, make)
    assert operators_run_by(ours, *make()) <= {"arange", "view"}


def test_a_vector_times_a_large_matrix(monkeypatch):
    def function(x, weight, bias):
        return F.linear(x.sin(), weight), F.linear(x[0], weight, bias)

    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    given = torch.randn(1, 1, 512), torch.randn(8192, 512), torch.randn(8192)
    ours, exact = compiled(function), function(*(x.double() for x in given))
    assert_close(ours(*given), exact, rtol=0, atol=2e-5, check_dtype=False)
    assert not operators_run_by(ours, *given) & {"mm", "addmm"}


def test_dtypes_and_devices_that_we_lack():
    def function(x):
        return (x * 2).to(torch.float8_e5m2).float() + 1, torch.ones(3, device="meta") + 1

    x = torch.randn(9)
    (result, hollow), (wanted, _) = compiled(function)(x), function(x)
    assert torch.equal(result, wanted) and hollow.is_meta


def test_pytorchs_errors_stay():
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        compiled(lambda a, b: (a + 1) // b)(torch.arange(3), torch.arange(3))


def test_an_adam_step_writes_in_place():
    def step(p, g, m, v):
        m.lerp_(g, 0.1)
        v.mul_(0.999).addcmul_(g, g, value=0.001)
        update = m / (v.sqrt() + 1e-8)
        p.sub_(update, alpha=0.01)
        return p, update.norm()

    def make():
        return [torch.rand(50, 3) for _ in range(4)]

    ours, given = compiled(step), make()
    assert_same(step, ours, make)
    assert not operators_run_by(ours, *given)
    assert given[0]._version > 0


@pytest.mark.parametrize("foreach", [False, True])
def test_pytorchs_optimiser(foreach):
    def make():
        parameters = [nn.Parameter(torch.randn(3, n)) for n in (2, 5)]
        for p in parameters:
            p.grad = torch.randn_like(p)
        return parameters

    def train(*parameters, wrap=lambda step: step):
        step = wrap(torch.optim.AdamW(parameters, 0.1, foreach=foreach).step)
        step()
        left.append(operators_run_by(step))
        return ()

    left = []
    assert_same(train, partial(train, wrap=torch.compile(backend="lanewise")), make)
    assert not left[0]


def test_an_input_is_not_changed_while_it_is_needed():
    def function(a, b):
        old = a.clone()
        a += 1
        product = (a * 2) @ old.t()
        b.copy_(b.flip(0) + old)
        return product + old[:, :3], b[0]

    assert_same(function, compiled(function), lambda: [torch.randn(3, 4) for _ in range(2)])


def test_a_cache_is_updated_without_a_copy():
    def function(cache, row, place):
        cache[:, place] = row * 2
        cache[0] = row[0].sin()
        cache[:, 2:4] += 1
        return (cache.sum(1),)

    def make():
        return torch.randn(3, 9, 4), torch.randn(3, 1, 4), torch.tensor([5])

    ours = compiled(function)
    assert_same(function, ours, make)
    assert not operators_run_by(ours, *make()) & {"index_put", "select_scatter", "slice_scatter"}


def test_more_arrays_than_a_region_takes():
    def function(xs):
        total = xs[0]
        for x in xs:
            total = total * 0.5 + x
        return total

    xs = list(torch.randn(70, 5))
    assert torch.equal(compiled(function)(xs), function(xs))


def test_under_a_dispatch_mode():
    x, ours = torch.randn(4, 4, requires_grad=True), compiled(lambda x: (x.sin() @ x).sum())
    loss = ours(x)
    with FlopCounterMode(display=False) as counter:
        loss.backward()
    assert counter.get_total_flops() == 4 * 4**3
    assert_close(x.grad, torch.autograd.grad((x.sin() @ x).sum(), x)[0])


# On square matrices of whole numbers, whose results are exact.
STEPS = [
    lambda a, b: a + b,
    lambda a, b: (a * b).remainder(7),
    lambda a, b: torch.where(a > b, a, 1),
    lambda a, b: a - b.sum(0),
    lambda a, b: a - b.amax(1, keepdim=True),
    lambda a, b: a.max(1).indices[:, None] + b,
    lambda a, b: (a @ b).remainder(5),
    lambda a, b: a.sort(1).values,
    lambda a, b: a.t(),
    lambda a, b: torch.cat(a.split(2)[::-1]) + b.split(1)[0].sort().values,
    lambda a, b: a.diagonal() + b,
    lambda a, b: a[1].expand_as(b) + b.flip(1),
    lambda a, b: a.reshape(-1).cumsum(0).view_as(b).remainder(9),
    lambda a, b: a.float().double(),
    lambda a, b: a.clone(),
    lambda a, b: torch.zeros_like(a),
    lambda a, b: torch.cat([a[2:], b[:2] + 1]),
    lambda a, b: a.roll(1, 1),
    lambda a, b: a.add_(b + 1),
    lambda a, b: a.index_put_((torch.arange(2),), b[0] + 1),
    lambda a, b: (a[2].copy_(b[:, 1] * 2), a)[1],
    lambda a, b: (a[1:].mul_(-1), a)[1],
]


@pytest.mark.parametrize("seed", range(8))
def test_random_programs(seed):
    draw = random.Random(seed)
    steps = [(draw.choice(STEPS), draw.randrange(n), draw.randrange(n)) for n in range(3, 15)]
    kept = draw.sample(range(15), 4)

    def function(*given):
        values = list(given)
        for step, a, b in steps:
            values.append(step(values[-1 - a // 2], values[b]))
        return [values[i] for i in kept]

    ours = compiled(function, dynamic=seed == 0)
    for n in (5, 7) if seed == 0 else (5,):
        make = lambda n=n: [torch.randint(-5, 6, (n, n)).double() for _ in range(3)]  # noqa: E731
        assert_same(function, ours, make, rtol=0, atol=0)


class Clipped(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * 2

    @staticmethod
    def backward(ctx, dy):
        return dy.clamp(-1e-3, 1e-3)


class Decoder(nn.Module):
    """One block of a language model."""

    def __init__(self, words=23, width=16):
        super().__init__()
        self.embed, self.head = nn.Embedding(words, width), nn.Linear(width, words)
        self.norms = nn.ModuleList([nn.LayerNorm(width), nn.RMSNorm(width)])
        self.project, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, tokens):
        h = self.embed(tokens)
        q, k, v = self.project(self.norms[0](h)).unflatten(-1, (3, 2, -1)).permute(2, 0, 3, 1, 4)
        places = torch.arange(tokens.shape[1])
        scores = (q @ k.mT / 4).masked_fill(places > places[:, None], -torch.inf)
        h = h + (scores.softmax(-1) @ v).transpose(1, 2).flatten(2)
        h = h + F.dropout(F.gelu(self.mix(self.norms[1](h))), 0.2, self.training)
        return self.head(Clipped.apply(h))


def assert_trains_alike(model, loss_of, **tolerances):
    """Gives the operators that PyTorch runs in a step."""
    ours, outcomes = copy.deepcopy(model), []
    for module, form in ((ours, compiled(loss_of)), (model, loss_of)):
        torch.manual_seed(1)
        loss = form(module)
        loss.backward()
        outcomes.append([loss, *(p.grad for p in module.parameters()), *module.buffers()])
    assert_close(*outcomes, **tolerances)
    return operators_run_by(lambda: compiled(loss_of)(ours).backward())


@pytest.mark.parametrize("autocast", [False, True])
def test_a_language_model_trains(autocast):
    tokens = torch.randint(23, (3, 9))
    tokens[0, -1] = -100  # which the loss ignores

    def loss_of(model):
        with torch.autocast("cpu", torch.bfloat16, enabled=autocast):
            return F.cross_entropy(model(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten())

    tolerances = {"rtol": 2e-2, "atol": 2e-3} if autocast else {}
    left = assert_trains_alike(Decoder(), loss_of, **tolerances)
    assert not left & {"add", "mul", "sum", "gelu", "_softmax", "native_layer_norm", "_to_copy"}


def test_a_language_model_generates():
    model = Decoder().eval()
    texts = []
    for form in (compiled(model), model):
        tokens = torch.tensor([[1, 2], [3, 4]])
        with torch.inference_mode():
            for _ in range(6):
                tokens = torch.cat([tokens, form(tokens)[:, -1:].argmax(-1)], 1)
        texts.append(tokens)
    assert torch.equal(*texts)


def test_a_convolutional_network_trains():
    layers = (
        nn.Conv2d(3, 4, 3),
        nn.BatchNorm2d(4),
        nn.ReLU(True),
        nn.GroupNorm(2, 4),
        nn.Hardswish(),
    )
    images = torch.randn(2, 3, 6, 6).contiguous(memory_format=torch.channels_last)
    target = torch.randn(2, 4, 4, 4)
    left = assert_trains_alike(nn.Sequential(*layers), lambda net: F.mse_loss(net(images), target))
    assert not [name for name in left if "norm" in name]
