import doctest
import subprocess
import sys
from pathlib import Path

import crowdspan

CHECKOUT = Path(__file__).resolve().parents[1]
PAGE = CHECKOUT / "docs/reference/python.md"


def test_the_examples_print_what_the_page_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert (failed, attempted > 10) == (0, True)


def test_every_name_is_documented():
    page = PAGE.read_text(encoding="utf-8")
    assert [name for name in crowdspan.__all__ if f"`{name}" not in page] == []


def test_it_loads_without_django():
    code = "import sys, crowdspan; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=CHECKOUT).returncode == 0
