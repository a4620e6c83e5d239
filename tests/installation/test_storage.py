import re

from tests.stack.installation import CHECKOUT


def test_only_one_module_takes_a_stored_file_for_a_local_one():
    """In a bucket, `file.path` raises. Everything else goes through `local_path`."""
    users = [
        module.name
        for module in (CHECKOUT / "annotation_platform").rglob("*.py")
        if re.search(r"(file|storage)\.path\b", module.read_text(encoding="utf-8"))
        and "spans" not in module.parts  # the library has a `File` of its own, which is local
    ]
    assert users == ["stored_files.py"]
