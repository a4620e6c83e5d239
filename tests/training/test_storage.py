import pytest
from django.core.files.storage import InMemoryStorage

from annotation_platform.projects.errors import Refusal
from annotation_platform.training import storage


@pytest.fixture(autouse=True)
def _off_the_disk(monkeypatch):
    """As with S3, no stored file has a place on this machine."""
    monkeypatch.setattr(storage, "default_storage", InMemoryStorage())


def test_only_changes_are_uploaded_and_an_older_manifest_stays_whole(tmp_path):
    here, there = tmp_path / "here", tmp_path / "there"
    (here / "run").mkdir(parents=True)
    for name in "run/weights", "run/record", "gone":
        (here / name).write_text("first")
    mirror = storage.Mirror(here, "models/1/1", {})
    first = mirror.store()
    (here / "run/weights").write_text("the second")
    (here / "gone").unlink()

    second = mirror.store()

    assert second.keys() == {"run/weights", "run/record"}
    assert second["run/record"] == first["run/record"]
    assert storage.Mirror(there, "models/1/1", first).store() == first
    assert (there / "run/weights").read_text() == "first"
    storage.delete_stored(storage.stored_names("models/1/1"), keep=second.values())
    assert set(storage.stored_names("models/1/1")) == set(second.values())


def test_a_worker_with_another_storage_is_told_so(tmp_path):
    with pytest.raises(Refusal, match="must share one storage"):
        storage.fetch({"crf.json": "models/1/1/elsewhere"}, tmp_path)


def test_scratch_clears_what_a_killed_attempt_left_and_nothing_else():
    with (
        storage.scratch("run-1") as killed,
        storage.scratch("run-12") as other,
        storage.scratch("run-1") as again,
    ):
        assert [path.exists() for path in (killed, other, again)] == [False, True, True]
