"""Keeping bfloat16 off processors that are slower with it."""

from collections.abc import Callable, Sequence
from typing import Any
from unittest.mock import patch

import torch
from timm.optim import Muon
from torch import Tensor


def cpu_prefers_bfloat16() -> bool:
    """True with Intel's AMX, and with AMD's AVX-512 instructions for it. Intel's own lose to float32."""
    has = torch.cpu.get_capabilities()
    return bool(has.get("amx_bf16") or (has.get("avx512_bf16") and has.get("sse4a")))  # only AMD has SSE4a


def orthogonalised(
    update: Tensor, steps: int, coefficients: Sequence[tuple[float, float, float]], eps: float, **_: Any
) -> Tensor:
    """Muon's Newton-Schulz iteration for one matrix, in float32.

    Each step multiplies by a polynomial of the Gram matrix, which is small for a convolution's wide matrix. So the
    steps are taken on that alone, and their product is applied once.
    """
    tall = update.shape[0] > update.shape[1]
    wide = (update.T if tall else update) / update.norm().clamp(min=eps)
    gram, product = wide @ wide.T, None
    for step in range(steps):
        a, b, c = coefficients[min(step, len(coefficients) - 1)]
        factor = torch.addmm(gram, gram, gram, beta=b, alpha=c)
        factor.diagonal().add_(a)
        product = factor if product is None else factor @ product
        if step < steps - 1:
            gram = factor @ gram @ factor
    assert product is not None
    return torch.mm(wide.T, product.T) if tall else torch.mm(product, wide)


class Float32Muon(Muon):
    """timm's Muon always orthogonalises in bfloat16, which on most laptops takes longer than the network's passes."""

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with patch("timm.optim.muon.zeropower_via_newtonschulz", orthogonalised):  # it offers no hook
            super().step()  # type: ignore[no-untyped-call]
        return loss


def muon_for(device: torch.device) -> type[Muon]:
    """The Muon that is faster on a device."""
    return Float32Muon if device.type == "cpu" and not cpu_prefers_bfloat16() else Muon
