"""All that decides a run, apart from its data."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from annotation_platform.spans.errors import InputError

CRF = "crf"
CHOICES = {
    "head": ("linear", "two-layer", "bilstm-crf"),
    "long_text": ("windows", "chunks", "sentences", "cut"),
    "device": ("auto", "cpu", "cuda"),
    "precision": ("auto", "bf16", "fp32"),
}
RANGES = {
    "seed": (0, 2**31 - 1),
    "few_shot": (0, 10_000_000),
    "epochs": (1, 1000),
    "patience": (1, 1000),
    "batch_size": (1, 4096),
    "learning_rate": (1e-8, 1),
    "dropout": (0, 0.9),
    "max_tokens": (16, 8192),
    "domain_epochs": (0, 1000),
    "task_epochs": (0, 1000),
    "l1": (0, 1000),
    "l2": (0, 1000),
    "iterations": (1, 10_000),
}
SHARED = ("model", "seed", "few_shot", "use_title", "use_confidence")
CRF_ONLY = ("l1", "l2", "iterations")
_YES_OR_NO = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True, slots=True)
class Settings:
    """docs/reference/commands.md explains each setting."""

    model: str = CRF
    seed: int = 0
    few_shot: int = 0  # how many training listings to draw; 0 takes all
    use_title: bool = True
    use_confidence: bool = True

    head: str = "linear"
    long_text: str = "windows"
    max_tokens: int = 512
    epochs: int = 10
    patience: int = 3
    batch_size: int = 16
    learning_rate: float = 5e-5
    dropout: float = 0.1
    domain_epochs: int = 3
    task_epochs: int = 2
    device: str = "auto"
    precision: str = "auto"

    l1: float = 0.1
    l2: float = 0.1
    iterations: int = 100

    def __post_init__(self) -> None:
        if not self.model.strip():
            raise InputError(f"name a model: {CRF}, or an encoder's name or folder")
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        for name, (least, most) in RANGES.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise InputError(f"{name} must be from {least} to {most:,}, not {value}")

    @property
    def is_crf(self) -> bool:
        return self.model.strip().lower() == CRF

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def in_use(self) -> dict[str, Any]:
        """The settings that this kind of model reads."""
        every = self.as_json().items()
        return {key: v for key, v in every if key in SHARED or (key in CRF_ONLY) == self.is_crf}

    def changed(self, changes: Mapping[str, object]) -> Self:
        """These settings with changes, which may come from JSON or as a person typed them."""
        parsed: dict[str, Any] = dict(parse_setting(*change) for change in changes.items())
        return replace(self, **parsed)


def parse_setting(name: str, value: object) -> tuple[str, Any]:
    """A setting's own name, and the value in its type."""
    defaults = Settings().as_json()
    key, text = name.strip().lower().replace("-", "_"), str(value).strip()
    if key not in defaults:
        raise InputError(f"there is no setting {name!r}; choose from {', '.join(defaults)}")
    kind = type(defaults[key])
    try:
        if kind is bool:
            return key, _YES_OR_NO[text.lower()]
        return key, kind(text.lower() if key in CHOICES else text)
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise InputError(f"{key} must be {wanted}, not {text!r}") from None
