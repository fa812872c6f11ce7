"""PyTorch's everyday names are steps of a fused function, and do what they do in PyTorch."""

import warnings

import lanewise as lw
import pytest
import torch
from torch import special  # noqa: F401 - for CALLS
from torch.nn import functional as F  # noqa: N812
from torch.testing import assert_close

# x and y are anything, p and q are probabilities, m is a mask, and c holds classes.
CALLS = """
    x.add(y, alpha=0.3); torch.sub(x, y, alpha=3); torch.rsub(x, 2, alpha=2)
    (x * 1).sub_(y, alpha=2); torch.div(x, 3, rounding_mode="floor")
    x.div(2, rounding_mode="trunc"); torch.divide(x, y); torch.lerp(x, y, 0.3); (x * 1).lerp_(y, p)
    x.addcmul(y, p, value=2); (x * 1).addcdiv_(y, p, value=0.5); x.masked_fill(m, 2)
    (x * 1).masked_fill_(m[0], -torch.inf); x.masked_fill(m, y[0, 0]); x.clamp_min(0.5)
    torch.clamp_max(x, y); (x * 1).clamp_min_(0); x.where(m, y); torch.max(x, y); x.min(y)
    torch.fmax(x, y); x.fmin(y); x.deg2rad(); torch.rad2deg(x); x.fix(); x.sgn(); x.isreal()
    x.nan_to_num(1.0, posinf=2.0); torch.float_power(x, 2); torch.heaviside(x.detach(), y.detach())
    torch.pow(x, 2); torch.pow(2, x); x.pow(3); (x * 1).pow_(2); x.type_as(p.double()); x.to(m)
    x.to(device="cpu", dtype=torch.float64); x.to(x.device, torch.float64); (x * 2).to("cpu")
    torch.zeros_like(x); torch.ones_like(x, dtype=torch.int8); torch.full_like(x * 2, 3) + x
    special.expit(x); special.gammaln(p); special.psi(p); special.polygamma(1, p); special.entr(x)
    special.xlogy(x, p); special.xlog1py(x, p); special.logit(p, 0.1); special.logsumexp(x, 1)
    F.hardshrink(x); x.hardshrink(1.0); F.softshrink(x, 0.25); F.tanhshrink(x); F.glu(x)
    F.glu(x * 2, 0); F.prelu(x, y[0]); F.prelu(x[:, :, None], y[0]); F.prelu(x, y[0, :1])
    F.dropout(x * 2, training=False); F.softmin(x, 1); torch.softmax(x, 0, torch.float64)
    F.normalize(x); F.normalize(x, 1.0, 0, 0.5); F.cosine_similarity(x, y)
    F.cosine_similarity(x, y[0], -1, 9.0); F.pairwise_distance(x, y)
    F.pairwise_distance(x, y[0], p=1, keepdim=True); torch.dist(x, y)
    x.nansum(); torch.nansum(x, 1, True, dtype=torch.float64); x.nanmean(0)
    torch.count_nonzero(x, 1); torch.var_mean(q, 1)
    torch.std_mean(p, dim=0, correction=0, keepdim=True); x.var(False); x.detach().aminmax(dim=1)
    x.sum(1, dtype=torch.float64); x.cumsum(0, dtype=torch.float64); F.mse_loss(x, y)
    F.mse_loss(x, y, reduction="none"); F.l1_loss(x, y, reduction="sum")
    F.smooth_l1_loss(x, y, beta=0.5); F.smooth_l1_loss(x, y, reduction="none", beta=0.0)
    F.huber_loss(x, y, "none", 2.0); F.binary_cross_entropy(p, q.detach(), reduction="none")
    F.binary_cross_entropy(p, q.detach(), q[0].detach()); F.binary_cross_entropy_with_logits(x, q)
    F.binary_cross_entropy_with_logits(x, q, p.detach(), reduction="none", pos_weight=p[0].detach())
    F.kl_div(x, q, reduction="batchmean"); F.kl_div(x, y, reduction="none", log_target=True)
    F.soft_margin_loss(x, y.detach().sign(), reduction="none")
    F.poisson_nll_loss(x, q, reduction="none"); F.poisson_nll_loss(p, q, log_input=False)
    F.hinge_embedding_loss(x, y.detach().sign(), 0.3)
    F.margin_ranking_loss(x, y, q.detach(), 0.1, reduction="none"); torch.nn.MSELoss()(x, y)
    special.ndtr(x); special.log_ndtr(x); special.erfcx(x); x.hypot(y); torch.copysign(x, y)
    F.cross_entropy(x, c, reduction="none")
    F.cross_entropy(x, c, p[0].detach(), ignore_index=1, reduction="none")
    (x * 1).copy_(y[0]); (x + y).t() * 2; (x * 2).narrow(1, 1, 3); (x * 2).select(0, 1)
"""
CORNERS = [0.0, -0.0, 0.5, -0.5, 1.0, 30.0, -30.0]
NOT_FINITE = [*CORNERS, torch.inf, -torch.inf, torch.nan]


def calls(text):
    return [call.strip() for line in text.strip().splitlines() for call in line.split(";")]


def function_of(text):
    return eval(f"lambda x, y, p, q, m, c: ({text})", globals())


def arguments(dtype, unusual=None, requires_grad=False):
    x, y, p, q = torch.randn(4, 6), torch.randn(6, 4).T, torch.rand(4, 6), torch.rand(4, 6)
    if unusual:
        for t, values in ((x, unusual), (y, unusual), (p, [0, 1, 1e-20, 0.5]), (q, [0, 1, 0.25])):
            t[1:] = torch.tensor(values)[torch.randint(len(values), (3, 6))]
        x[1] = 0
    floats = [t.to(dtype) if dtype.is_floating_point else (t * 3).to(dtype) for t in (x, y, p, q)]
    others = torch.rand(4, 6) > 0.5, torch.tensor([1, 0, 3, 2])
    return *(t.requires_grad_(requires_grad) for t in floats), *others


def listed(results):
    return list(results) if isinstance(results, tuple) else [results]


def outcome(function, given):
    try:
        return listed(function(*given))
    except (RuntimeError, TypeError, ValueError, IndexError) as error:
        return type(error)


def slopes(results, given):
    weighted = [y * torch.linspace(1, 2, y.numel()).view(y.shape) for y in results]
    found = torch.autograd.grad(sum(y.sum() for y in weighted), given[:4], allow_unused=True)
    return [torch.zeros_like(x) if g is None else g for x, g in zip(given, found, strict=False)]


@pytest.mark.parametrize("text", calls(CALLS))
def test_a_name_is_a_step_with_pytorchs_values_and_gradients(text):
    function = function_of(text)
    fused = lw.fuse(function)
    report = lw.explain(function, *arguments(torch.float32))
    checks = {"bool", "nll_loss"} if "cross_entropy(" in text else set()  # of the values
    assert {fallback.name for fallback in report.fallbacks} <= checks
    for unusual in (None, CORNERS, NOT_FINITE):
        given = arguments(torch.float64, unusual, requires_grad=True)
        got, expected = listed(fused(*given)), listed(function(*given))
        assert_close(got, expected, equal_nan=True, rtol=1e-9, atol=1e-12)
        for ours, theirs in zip(got, expected, strict=True):
            assert ours.requires_grad == theirs.requires_grad
            assert ours.is_contiguous() == theirs.is_contiguous()
        if expected[0].requires_grad and unusual is not NOT_FINITE:
            for ours, theirs in zip(slopes(got, given), slopes(expected, given), strict=True):
                assert_close(ours[~theirs.isnan()], theirs[~theirs.isnan()])


@pytest.mark.parametrize("text", calls(CALLS))
def test_other_dtypes_give_pytorchs_result_or_error(text):
    function = function_of(text)
    for dtype in (torch.bfloat16, torch.int32):
        given = arguments(dtype)
        got, expected = outcome(lw.fuse(function), given), outcome(function, given)
        if isinstance(expected, type):
            assert got is expected
        else:
            rough = {"rtol": 0.03, "atol": 0.03} if dtype.is_floating_point else {}
            assert_close(got, expected, equal_nan=True, **rough)


@pytest.mark.parametrize("text", calls(CALLS))
def test_vmap_gives_the_bits_of_a_plain_call(text):
    fused, given = lw.fuse(function_of(text)), arguments(torch.float32)
    got = listed(torch.vmap(fused)(*(x[None] for x in given)))
    assert_close([y[0] for y in got], listed(fused(*given)), rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize(
    "text",
    calls("""
    F.binary_cross_entropy(p + 1, q); F.binary_cross_entropy(p, q - 1)
    F.binary_cross_entropy(p, q[0]); F.cross_entropy(x, c + 4); F.cross_entropy(x, c - 1)
    F.cross_entropy(x, c[:2]); F.glu(x[:, 1:]); F.mse_loss(x, y, reduction="most")
    F.huber_loss(x, y, delta=0.0); F.softshrink(x, -1.0); F.prelu(x, y[:, 0])
    x.half().masked_fill(m, 1e9); x.masked_fill(y, 1); F.normalize(x, dim=2)
    F.cosine_similarity(x, y, 2); c.add(c, alpha=0.5); torch.full_like(c, 1e30)
    F.dropout(x, 2, False); F.binary_cross_entropy_with_logits(x, q, weight=p[None, None])
    x.to(dtype="cpu"); x.add(y, 2, 3); (x * 1).copy_(y[None])
    torch.div(c, c, rounding_mode="floor"); F.smooth_l1_loss(x, y, beta=-1.0)
    """),
)
def test_errors_are_pytorchs(text):
    function, given = function_of(text), arguments(torch.float32)
    expected = outcome(function, given)
    assert isinstance(expected, type) and outcome(lw.fuse(function), given) is expected


@pytest.mark.parametrize("text", ["F.prelu(x, y[0])", "F.mse_loss(x.bfloat16(), y.bfloat16())"])
def test_autocast_chooses_the_dtype(text):
    function, given = function_of(text), arguments(torch.float32)
    lw.fuse(function)(*given)
    with torch.autocast("cpu"):
        assert_close(lw.fuse(function)(*given), function(*given))


def test_a_loss_of_unlike_shapes_keeps_its_warning():
    x = torch.rand(3, 1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert_close(lw.fuse(F.mse_loss)(x, x[:, 0]), (x - x.T).square().mean())
    assert "target size" in str(caught[0].message)


def test_a_small_loss_from_logits_keeps_its_digits():
    x = torch.tensor([-40.0, 40.0], requires_grad=True)
    loss = lw.fuse(F.binary_cross_entropy_with_logits)(x, torch.tensor([0.0, 1.0]), reduction="sum")
    tail = torch.tensor(-40.0).exp()
    assert_close(
        [loss, *torch.autograd.grad(loss, x)], [2 * tail, tail * x.sign() * -1], atol=0, rtol=1e-6
    )


def test_copy_into_an_argument_is_one_pass():
    x, y = torch.zeros(9), torch.rand(9)
    for _ in range(2):
        report = lw.explain(lambda x, y: x.copy_(y * 2 + 1), x, y)
    assert report.result is x and torch.equal(x, y * 2 + 1) and len(report.passes) == 1
