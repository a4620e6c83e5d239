import pytest

from annotation_platform.spans.language_models import calling
from tests.api.conftest import api
from tests.machines.language_model.stand_in import running

__all__ = ["api"]


@pytest.fixture
def server(settings, tmp_path, monkeypatch):
    """A stand-in that marks MDMA and LSD, named by the operator."""
    monkeypatch.setattr(calling, "FIRST_WAIT_SECONDS", 0.001)
    settings.LANGUAGE_MODELS_FILE = tmp_path / "language-models.toml"
    with running() as stand_in:
        stand_in.offer = lambda **given: settings.LANGUAGE_MODELS_FILE.write_text(
            stand_in.entry(**given)
        )
        stand_in.offer()
        yield stand_in
