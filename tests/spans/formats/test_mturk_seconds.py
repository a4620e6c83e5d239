import pytest

from annotation_platform.spans.formats.mturk import _whole_seconds


@pytest.mark.parametrize("written", ["4666", "4666.0", "4,666", "4.666", "4\xa0666", "4'666"])
def test_work_time_reads_the_same_however_a_spreadsheet_wrote_it(written):
    assert _whole_seconds(written) == 4666
