"""Keeping bfloat16 off processors that are slower with it."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from timm.optim import Muon
from torch.overrides import TorchFunctionMode


def cpu_prefers_bfloat16() -> bool:
    """True with Intel's AMX, and with AMD's AVX-512 instructions for it. Intel's own lose to float32."""
    has = torch.cpu.get_capabilities()
    return bool(has.get("amx_bf16") or (has.get("avx512_bf16") and has.get("sse4a")))  # only AMD has SSE4a


class _InFloat32(TorchFunctionMode):
    def __torch_function__(
        self, function: Callable[..., Any], _: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if kwargs and kwargs.get("dtype") is torch.bfloat16:
            kwargs = kwargs | {"dtype": torch.float32}
        return function(*args, **kwargs or {})


class Float32Muon(Muon):
    """timm's Muon always orthogonalises in bfloat16, which on most laptops takes longer than the network's passes."""

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with _InFloat32():
            super().step()  # type: ignore[no-untyped-call]
        return loss


def muon_for(device: torch.device) -> type[Muon]:
    """The Muon that is faster on a device."""
    return Float32Muon if device.type == "cpu" and not cpu_prefers_bfloat16() else Muon
