"""Where a network runs, and in what precision."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import torch

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.learning.settings import CHOICES, Settings

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Hardware:
    device: str
    bf16: bool

    @classmethod
    def choose(cls, settings: Settings) -> Self:
        device = choose_device(settings.device)
        bf16 = _has_bf16(device) if settings.precision == "auto" else settings.precision == "bf16"
        return cls(device, bf16)

    def able_to_run(self, network: Any) -> Self:
        """In full precision if the network fails in bf16, as DeBERTa v1 does.

        The network must be on this device and freshly loaded, so that it draws no random number.
        """
        if not self.bf16:
            return self
        try:
            with self.autocast(), torch.no_grad():
                ids = torch.ones((1, 8), dtype=torch.long, device=self.device)
                network(input_ids=ids, attention_mask=ids)
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            logger.warning("This encoder runs in fp32, because it fails in bf16: %s", error)
            return replace(self, bf16=False)
        return self

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.bf16)


def choose_device(wanted: str = "auto") -> str:
    """An operator says with CROWDSPAN_DEVICE what `auto` means on this machine."""
    if wanted == "auto":
        wanted = os.environ.get("CROWDSPAN_DEVICE", "").strip().lower() or "auto"
        if wanted not in CHOICES["device"]:
            raise InputError(f"CROWDSPAN_DEVICE must be auto, cpu or cuda, not {wanted!r}")
    if wanted == "cpu":
        return "cpu"
    if torch.cuda.is_available():
        return "cuda"
    cause = (
        f"it was built for CUDA {torch.version.cuda}, and finds no GPU whose driver has that"
        if torch.version.cuda
        else "it was built for the CPU alone"
    )
    if wanted == "cuda":
        raise InputError(f"torch cannot use CUDA here: {cause}. Mend that, or set device to cpu")
    if shutil.which("nvidia-smi"):
        logger.warning("This runs on the CPU. torch cannot use this machine's GPU: %s.", cause)
    return "cpu"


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


def _has_bf16(device: str) -> bool:
    """In hardware only: emulated, it is slower than full precision."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    abilities = torch.cpu.get_capabilities()
    return bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))
