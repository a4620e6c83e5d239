import json
import random

import pytest

from annotation_platform.spans.scratch import DiskDict, scratch_database
from annotation_platform.spans.span import Span, spans_as_text, spans_to_json


def test_a_disk_dict_does_what_a_dict_does():
    chance, expected = random.Random(0), {}
    with scratch_database() as database:
        disk = DiskDict(database, "numbers", int, int)
        for value in range(300):
            key = chance.choice(["1", "01", "1.0", "a", "A", "a ", "🙂"])
            if value % 3 == 0:
                disk[key] = expected[key] = value
            elif value % 3 == 1:
                assert disk.setdefault(key, value) == expected.setdefault(key, value)
            else:
                assert disk.pop(key, None) == expected.pop(key, None)
            assert list(zip(disk, disk.values(), strict=True)) == list(expected.items())
            assert len(disk) == len(expected)
        with pytest.raises(KeyError):
            del disk["absent"]


@pytest.mark.parametrize("spans", [[], [Span(0, 2, 'a "b" \\ 🙂\n'), Span(3, 9, "Drug")]])
def test_spans_as_text_is_their_json(spans):
    assert spans_as_text(spans) == json.dumps(spans_to_json(spans))
