"""Where a network runs, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import torch

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.learning.settings import Settings


@dataclass(frozen=True, slots=True)
class Hardware:
    device: str
    bf16: bool

    @classmethod
    def choose(cls, settings: Settings) -> Self:
        cuda = settings.device != "cpu" and torch.cuda.is_available()
        if settings.device == "cuda" and not cuda:
            raise InputError("torch finds no CUDA device here; set device to auto or cpu")
        bf16 = _has_bf16(cuda) if settings.precision == "auto" else settings.precision == "bf16"
        return cls("cuda" if cuda else "cpu", bf16)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.bf16)


@contextmanager
def explaining_out_of_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        on_gpu = isinstance(error, torch.OutOfMemoryError)
        if not (on_gpu or isinstance(error, MemoryError) or "DefaultCPUAllocator" in str(error)):
            raise
        raise InputError(
            f"the {'GPU' if on_gpu else 'machine'} ran out of memory; "
            "lower batch_size or max_tokens, or choose a smaller model"
        ) from None


def _has_bf16(cuda: bool) -> bool:
    """In hardware only: emulated, it is slower than full precision."""
    if cuda:
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    abilities = torch.cpu.get_capabilities()
    return bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))
