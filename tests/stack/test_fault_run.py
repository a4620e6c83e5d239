"""The short form of benchmarks/fault_run.py."""

import sys

import pytest

from tests.stack.installation import CHECKOUT
from tests.stack.processes import Process
from tests.stack.services import program


@pytest.mark.slow
def test_money_moves_once_whatever_goes_wrong(tmp_path):
    for needed in ("postgres", "redis-server"):
        program(needed)
    command = [sys.executable, "-m", "benchmarks.fault_run", "--hits=30", "--stalls=3"]
    with Process(command, tmp_path / "log", cwd=CHECKOUT) as run:
        status = run.popen.wait(600)
    assert status == 0, run.output
    assert "ok: the ledger equals the books to the cent" in run.output
