"""CUDA arrays: from a small producer over the stand-in for the driver, and PyTorch's on a real
GPU."""

import os
from pathlib import Path

import lanewise as lw
import pytest
import torch

needs_doubles = pytest.mark.skipif(
    not os.environ.get("CUDA_DOUBLES"), reason="no CUDA headers to build the stand-ins with"
)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@needs_doubles
def test_arrays_run_on_their_own_stream(python):
    python(
        """
        import numpy as np, pytest, lanewise as lw, emulated_arrays as gpu

        host = np.linspace(0, 3, 600, dtype="f4").reshape(20, 30)
        x = gpu.asarray(host)
        y = lw.fuse(lambda x, a: lw.add(lw.multiply(lw.sin(x), a), 2))(x, 0.5)
        assert type(y) is gpu.Array and x.asked_for == {gpu.current.value}
        assert gpu.driver.fake_pending_work() == 1
        assert (y.get() == lw.sin(host) * 0.5 + 2).all()

        assert (lw.sum(x, axis=0).get() == lw.sum(host, axis=0)).all()
        assert (lw.softmax(x, axis=1).get() == lw.softmax(host, axis=1)).all()

        assert (lw.add(x, np.array(2, "f4")).get() == host + 2).all()
        assert lw.negative(x, out=x) is x and (x.get() == -host).all()
        with pytest.raises(ValueError, match="b is on the CPU, but another argument is on GPU 0"):
            lw.add(x, host)
        gpu.driver.fake_fail(b"cuLaunchKernel", 0, 700)
        with pytest.raises(RuntimeError, match="CUDA_ERROR_ILLEGAL_ADDRESS"):
            lw.negative(x)

        del gpu.Array.__cuda_array_interface__  # with no stream to order on, the call waits
        x.asked_for.clear()
        lw.negative(x)
        assert x.asked_for == {1} and gpu.driver.fake_pending_work() == 0
        """,
        LD_LIBRARY_PATH=os.environ["CUDA_DOUBLES"],
        PYTHONPATH=os.pathsep.join([os.environ["PYTHONPATH"], str(Path(__file__).parent)]),
    )


@needs_gpu
@pytest.mark.parametrize(
    "dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64], ids=str
)
def test_pytorch_gets_the_cpus_bits(dtype):
    x, a = torch.randn(300, 500).to(dtype).T, torch.rand(300).to(dtype) + 1
    snake = lw.fuse(lambda x, a, k: x + lw.sin(a * x) ** 2 / a * k)
    for _ in range(2):
        y = snake(x.cuda(), a.cuda(), torch.tensor(2.0))
        assert (
            y.is_cuda
            and y.stride() == x.stride()
            and torch.equal(y.cpu(), snake(x, a, torch.tensor(2.0)))
        )


@needs_gpu
@pytest.mark.parametrize("shape", [(100_000, 5), (300, 5000), (3, 300_000)], ids=str)
def test_rows_and_their_gradients_are_the_cpus(shape):
    def results(x):
        x.requires_grad_()
        for function in (lw.sum, lw.var, lw.cumsum, lw.softmax):
            for axis in (0, 1):
                y = function(x, axis=axis)
                yield y.detach().cpu(), torch.autograd.grad(y, x, y.detach())[0].cpu()

    x = torch.randn(shape)
    torch.testing.assert_close(list(results(x.cuda())), list(results(x)), rtol=0, atol=0)


@needs_gpu
def test_pytorchs_current_stream_orders_the_work():
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(10**8, device="cuda")
        for _ in range(50):
            lw.add(x.add_(1), 1, out=x)
        assert x.min() == x.max() == 100


@needs_gpu
def test_gradients_on_the_gpu():
    assert torch.autograd.gradcheck(
        lw.atan, torch.rand(5, dtype=torch.float64, device="cuda", requires_grad=True)
    )


@needs_gpu
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_looked_up_results_are_the_cpus(dtype):
    every = torch.arange(-(2**15), 2**15).to(torch.int16).view(dtype)
    many = every.cuda().repeat(300)
    for function in (lw.tan, lw.lgamma, lw.fuse(lambda x: x * torch.tanh(x * 0.7) + 1)):
        expected = function(every).repeat(300)
        torch.testing.assert_close(function(many).cpu(), expected, rtol=0, atol=0, equal_nan=True)


@needs_gpu
def test_a_fused_function_may_change_streams_and_devices():
    def function(x, w):
        y, side = x * 2 + w, torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            z = (x + 1) * 3
        torch.cuda.current_stream().wait_stream(side)
        x[1:] += y[:-1] * z[1:]
        return y.cpu() * 2, (z + x).sum() * y, (z * w)[::2]

    w = torch.tensor(2.0)
    ours, theirs = (f(torch.ones(10**7, device="cuda"), w) for f in (lw.fuse(function), function))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


@needs_gpu
def test_calls_can_be_captured_in_a_cuda_graph():
    x, graph = torch.rand(2**24, device="cuda").half(), torch.cuda.CUDAGraph()
    fused = lw.fuse(lambda x: (lw.tan(x), x[:99] * 2 + 1))
    fused(x)
    with torch.cuda.graph(graph):
        results = fused(x)
    x.mul_(0.5)
    graph.replay()
    torch.testing.assert_close(results, fused(x), rtol=0, atol=0)


@needs_gpu
def test_cupy():
    cupy = pytest.importorskip("cupy")

    def function(x):
        y = lw.sin(x) * 2 + x
        y += cupy.sort(y * y)
        return y / y.max()

    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.linspace(0, 3, 10**6, dtype="f4")
        assert (lw.sin(x).get() == lw.sin(x.get())).all()
        assert (lw.fuse(function)(x) == function(x)).all()
        expected = -x
        assert lw.negative(x, out=x) is x and (x == expected).all()
