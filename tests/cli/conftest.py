import json
from typing import NamedTuple

import pytest

from annotation_platform.cli.main import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def crowdspan(capsys):
    """Runs a command. Each keyword is an option with a value."""

    def run(*arguments, **options):
        named = [part for name, value in options.items() for part in (f"--{name}", value)]
        with pytest.raises(SystemExit) as stopped:
            main([str(part) for part in (*arguments, *named)])
        return Result(stopped.value.code, *capsys.readouterr())

    return run
