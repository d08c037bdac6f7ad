import pytest
import torch
from timm.optim import Muon
from timm.optim.muon import zeropower_via_newtonschulz
from torch.utils._python_dispatch import TorchDispatchMode

from zoo.precision import Float32Muon, muon_for, orthogonalised
from zoo.training.devices import device_settings


@pytest.mark.parametrize(
    ("flags", "precision", "optimizer"),
    [
        (["avx2"], "32-true", Float32Muon),
        (["avx2", "sse4a"], "32-true", Float32Muon),
        (["avx512_bf16"], "32-true", Float32Muon),
        (["avx512_bf16", "sse4a"], "bf16-mixed", Muon),
        (["avx512_bf16", "amx_bf16"], "bf16-mixed", Muon),
    ],
)
def test_bfloat16_is_used_only_on_processors_that_gain_by_it(monkeypatch, flags, precision, optimizer):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(flags, True))
    assert device_settings("cpu", 1, 1, None)["precision"] == precision
    assert muon_for(torch.device("cpu")) is optimizer
    assert muon_for(torch.device("cuda")) is Muon


def one_step(optimizer):
    """The change of a matrix, and the types that were computed on the way."""
    types = set()

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, _, args=(), kwargs=None):
            types.add(getattr(result := function(*args, **kwargs or {}), "dtype", None))
            return result

    weights = torch.nn.Parameter(torch.zeros(16, 48))
    slope = torch.randn(16, 48, generator=torch.Generator().manual_seed(0))
    with Watch():
        optimizer([weights], lr=1.0).step(lambda: (weights * slope).sum().backward())
    return weights.detach(), types


def test_muon_takes_the_same_step_in_float32():
    (expected, theirs), (change, ours) = one_step(Muon), one_step(Float32Muon)
    assert torch.bfloat16 in theirs - ours
    assert (change - expected).norm() < 0.05 * expected.norm()


@pytest.mark.parametrize(("rows", "columns", "rank"), [(32, 288, 32), (192, 64, 64), (64, 64, 3), (16, 48, 0)])
def test_iterating_on_the_gram_matrix_gives_timms_answer(rows, columns, rank):
    generator, terms = torch.Generator().manual_seed(0), [(3.4445, -4.775, 2.0315)]
    update = torch.randn(rows, rank, generator=generator) @ torch.randn(rank, columns, generator=generator)
    expected = zeropower_via_newtonschulz(update, 5, terms, 1e-7, dtype=torch.float64)
    torch.testing.assert_close(orthogonalised(update, 5, terms, 1e-7).double(), expected, rtol=0, atol=1e-3)
