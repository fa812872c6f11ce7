"""PyTorch's tensors give what PyTorch gives, and other producers of DLPack get their own arrays
back."""

import copy
import subprocess
from pathlib import Path

import array_api_strict as xp
import lanewise as lw
import numpy as np
import pytest
import torch
from drawing import DTYPES, assert_close, operands, order_of
from hypothesis import given, settings
from hypothesis import strategies as st

TORCH_DTYPES = [dtype for dtype in DTYPES if dtype.kind != "u" or dtype.itemsize == 1]
EXACT = """add subtract multiply negative absolute sign square ceil floor trunc frac maximum minimum
    less greater_equal not_equal logical_and logical_not bitwise_xor bitwise_not isfinite isnan
    isinf signbit conj_physical"""
CLOSE = """sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 expm1 log log2
    log10 log1p sqrt rsqrt divide reciprocal erf erfc xlogy"""
BINARY = """add subtract multiply maximum minimum less greater_equal not_equal logical_and
    bitwise_xor atan2 divide xlogy""".split()


@pytest.mark.parametrize("name", EXACT.split() + CLOSE.split())
@settings(max_examples=50)
@given(data=st.data())
def test_each_function_gives_pytorchs_dtype_order_and_values(name, data):
    drawn = data.draw(operands(1 + (name in BINARY), TORCH_DTYPES, backwards=False))
    x = [torch.from_numpy(a) if isinstance(a, np.ndarray) else a for a in drawn]
    # torch.multiply rounds a number to f16 only if that comes first, and `number * x` never does.
    is_swapped = name == "multiply" and not isinstance(x[0], torch.Tensor)
    try:
        expected = getattr(torch, name)(*x[:: -1 if is_swapped else 1])
    except (TypeError, RuntimeError, OverflowError):
        return
    is_complex = any(map(np.iscomplexobj, drawn))
    if expected.dtype == torch.complex32:
        return
    for _ in range(2):
        got = getattr(lw, name.removesuffix("_physical"))(*x)
        assert type(got) is torch.Tensor
        assert order_of(got.shape, got.stride()) == order_of(
            expected.shape, expected.stride()
        ) or name in ("isfinite", "isinf", "conj_physical")
        # Beside f16, PyTorch rounds a scalar for some operators and not for others.
        loose = name in CLOSE or is_complex or (got.dtype == torch.float16 and name in BINARY)
        if loose and got.dtype == torch.float16 and name in ("add", "subtract"):
            np.testing.assert_allclose(got, expected, rtol=2e-3, atol=0.01)
        else:
            assert_close(got.numpy(), expected.numpy(), 16 * loose)


def test_bfloat16_and_the_default_dtype():
    x = torch.randn(100).bfloat16()
    assert torch.equal(lw.multiply(x, 0.1), x * 0.1)
    whole = torch.arange(5)
    for dtype in (torch.float64, torch.float32):
        torch.set_default_dtype(dtype)
        assert (
            lw.sin(whole).dtype
            == lw.add(whole, 0.5).dtype
            == lw.where(whole > 1, 1.0, 2).dtype
            == dtype
        )


def test_memory_formats():
    x = torch.rand(2, 3, 4, 5).to(memory_format=torch.channels_last)
    assert lw.add(x, torch.rand(3, 1, 1)).stride() == x.stride()


def test_lazy_views_are_resolved():
    z = torch.randn(5, dtype=torch.complex64)
    lw.add(z, z), lw.negative(z.imag), lw.negative(z, out=z.clone())
    assert torch.equal(lw.add(z.conj(), z), z.conj() + z)
    assert torch.equal(lw.negative(z.conj().imag), z.imag)
    out = torch.zeros_like(z).conj()
    assert lw.negative(z, out=out) is out and torch.equal(out, -z)


def test_results_are_ordinary_tensors():
    y = lw.square(torch.arange(6.0))
    assert y.data_ptr() % 64 == 0 and y.untyped_storage().nbytes() == 24
    assert torch.equal(copy.deepcopy(y), y.share_memory_().add_(0))
    with torch.inference_mode():
        assert lw.square(y).is_inference()
        out = torch.empty(6)
        assert lw.negative(y, out=out)[5] == lw.negative(y, out=out)[5] == -25


def test_a_live_result_is_never_handed_out_again():
    x, kept = torch.zeros(2**18), []
    for turn in range(40):
        kept.append((turn, lw.add(x[: 2**18 - turn % 2], turn)[1:]))
        del kept[turn % 3 : turn % 7]
    assert all((y == turn).all() for turn, y in kept)


def test_subclasses_and_mixtures():
    class Tagged(torch.Tensor):
        pass

    x = torch.ones(3)
    assert type(lw.sin(x.as_subclass(Tagged))) is Tagged
    assert type(lw.sin(torch.nn.Parameter(x))) is torch.Tensor
    assert torch.equal(lw.add(np.arange(3, dtype="f4")[::-1], x), torch.tensor([3.0, 2, 1]))
    assert lw.add(x, np.float64(1)).dtype == torch.float32
    with pytest.raises(TypeError, match="out is a ndarray"):
        lw.sin(x, out=np.ones(3))


@pytest.mark.parametrize("x", [torch.ones(2).to_sparse(), torch.ones(2).to(torch.float8_e5m2)])
def test_tensors_without_plain_memory_are_refused(x):
    lw.sin(torch.ones(2))
    with pytest.raises(TypeError, match="lanewise.sin: x is a Tensor"):
        lw.sin(x)


def test_a_namespace_promotes_and_takes_the_result():
    x = xp.reshape(xp.arange(6, dtype=xp.float32), (2, 3)).T
    y = lw.multiply(x, 0.5)
    assert type(y) is type(x) and y.dtype == xp.float32 and xp.all(y == x * 0.5)
    out = xp.zeros((3, 2), dtype=xp.float32)
    assert lw.negative(x, out=out) is out and xp.all(out == -x)
    with pytest.raises(TypeError, match="both"):
        lw.add(x, torch.ones(2))


@pytest.mark.parametrize("versioned", [False, True])
def test_a_bare_producer_gets_numpys_arrays(versioned):
    class Old:
        def __init__(self, array):
            self.array, self.__dlpack_device__ = array, array.__dlpack_device__

        def __dlpack__(self, stream=None):
            return self.array.__dlpack__()

    class New(Old):
        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options)

    x = np.arange(6.0).reshape(2, 3)[:, ::2]
    assert (lw.square((New if versioned else Old)(x)) == x * x).all()
    if versioned:
        x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        lw.square(New(x), out=(New if versioned else Old)(x))


def test_an_inference_tensor_is_written_only_in_inference_mode():
    x = torch.ones(3)
    with torch.inference_mode():
        inferred = torch.ones(3)
    for function in (lw.negative, lw.fuse(lambda x: -x)):
        for _ in range(2):  # the second call takes the quick way
            with pytest.raises(RuntimeError, match="inference"):
                function(x, out=inferred)
            function(x, out=torch.ones(3))
    assert inferred.tolist() == [1] * 3
    with torch.inference_mode():
        assert lw.negative(x, out=inferred).tolist() == [-1] * 3


def test_pythons_ints_are_taken_as_pytorch_takes_them():
    x = torch.tensor([1, 2], dtype=torch.uint8)
    assert torch.equal(lw.add(x, 300), x + 300)
    with pytest.raises(ValueError, match="negative"):
        lw.pow(x.long(), -2)


def test_jax(python):
    python("""
        import jax, jax.numpy as jnp, pytest, lanewise as lw
        x = jnp.arange(3.0)
        with pytest.raises(ValueError, match="read-only"):
            lw.negative(x, out=x)
        for transformed in (jax.jit(lw.sin), jax.vmap(lw.sin), jax.jacfwd(lw.sin)):
            with pytest.raises(TypeError, match="jax.jit, jax.vmap"):
                transformed(x)

        def f(x):
            y = x
            y += 1
            return jnp.where(x > 1, x * 2, y).at[0].set(5) + jnp.ones(3) * jnp.stack([x, y]).sum(0)

        for fused in (lw.fuse(f), jax.jit(lw.fuse(f))):
            assert isinstance(fused(x), jax.Array) and fused(x).tolist() == f(x).tolist()
        assert x.tolist() == [0, 1, 2]
    """)


def test_pytorch_from_before_the_exchange_interface(python):
    python("""
        import torch, lanewise as lw
        del torch.Tensor.__dlpack_c_exchange_api__
        x = torch.rand(3, 4, dtype=torch.float64).T.requires_grad_()
        assert lw.square(x).stride() == x.stride() and torch.autograd.gradcheck(lw.sin, x)
        out = torch.empty(4, 3)
        assert lw.add(x.detach(), 1, out=out) is out and torch.equal(out, (x + 1).float())

        def f(x, w):
            y = x * w + 1
            y += y.max()
            w[0] = 2
            return y * w
        assert torch.equal(lw.fuse(f)(x.detach(), torch.ones(3)), f(x.detach(), torch.ones(3)))
        assert torch.autograd.gradcheck(lw.fuse(lambda x: x * x.sum() + x.detach().floor()), x)
    """)


def test_our_layouts_are_dlpacks():
    members = {
        "dl_tensor DLTensor": """data device_type=device.device_type device_id=device.device_id ndim
            code=dtype.code bits=dtype.bits lanes=dtype.lanes shape strides byte_offset""",
        "dl_managed DLManagedTensorVersioned": """major=version.major minor=version.minor
            owner=manager_ctx deleter flags tensor=dl_tensor""",
        "dl_exchange DLPackExchangeAPI": """major=header.version.major
            adopt=managed_tensor_to_py_object_no_sync borrow=dltensor_from_py_object_no_sync
            current_stream=current_work_stream""",
    }
    claims = [
        "DL_CPU == +kDLCPU",
        "DL_CUDA == +kDLCUDA",
        "DL_CUDA_HOST == +kDLCUDAHost",
        "DL_CUDA_MANAGED == +kDLCUDAManaged",
    ]
    claims += [
        f"DL_{name.upper()} == +kDL{name}"
        for name in ("Int", "UInt", "Float", "Bfloat", "Complex", "Bool")
    ]
    claims += [f"DL_{name} == DLPACK_FLAG_BITMASK_{name}" for name in ("READ_ONLY", "IS_COPIED")]
    for types, names in members.items():
        ours, theirs = types.split()
        claims.append(f"sizeof({ours}) == sizeof({theirs})")
        claims += [
            f"offsetof({ours}, {name.split('=')[0]}) == offsetof({theirs}, {name.split('=')[-1]})"
            for name in names.split()
        ]
    headers = (
        Path(torch.__file__).parent / "include/ATen/dlpack.h",
        Path(__file__).parent.parent / "core/dlpack.h",
    )
    source = "".join(f'#include "{path}"\n' for path in headers) + "".join(
        f'_Static_assert({claim}, "");\n' for claim in claims
    )
    subprocess.run(["cc", "-fsyntax-only", "-x", "c", "-"], input=source, text=True, check=True)
