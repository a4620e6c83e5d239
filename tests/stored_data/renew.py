"""`pytest tests/stored_data/renew.py` writes this version's fixture. A released one must stay."""

import tomllib
from pathlib import Path

from annotation_platform.installation.backup import write_backup
from tests.installation.campaign import fill_database
from tests.installation.conftest import prolific, turk
from tests.stack.installation import CHECKOUT

__all__ = ["prolific", "turk"]


def test_write_the_fixture(transactional_db, turk, prolific, settings, tmp_path):
    settings.DATA_DIR = tmp_path  # without a secret
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    path = Path(__file__).with_name(f"{project['version']}.zip")
    fill_database(turk, prolific)
    path.unlink(missing_ok=True)
    assert write_backup(path).files
