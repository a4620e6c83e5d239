import json
import zipfile

import pytest

from annotation_platform.spans.formats import ReadOptions, read_file


def _as_bytes(content):
    if isinstance(content, tuple):
        content = "".join(json.dumps(line) + "\n" for line in content)
    elif not isinstance(content, str | bytes):
        content = json.dumps(content)
    return content if isinstance(content, bytes) else content.encode()


@pytest.fixture
def read(tmp_path):
    """Reads text, bytes, a JSON value, or a tuple of JSON lines."""

    def read(format_name, content, name="in.txt", **options):
        (tmp_path / "upload").write_bytes(_as_bytes(content))
        return read_file(tmp_path / "upload", format_name, ReadOptions(**options), name=name)

    return read


@pytest.fixture
def read_zip(tmp_path):
    def read(format_name, files, **options):
        with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
            for name, content in files.items():
                archive.writestr(name, _as_bytes(content))
        return read_file(tmp_path / "in.zip", format_name, ReadOptions(**options), name="in.zip")

    return read
