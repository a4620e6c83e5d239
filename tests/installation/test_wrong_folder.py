import pytest

from tests.stack.installation import Installation


@pytest.mark.parametrize("command", [("backup", "a.zip"), ("reset-password", "a@example.org")])
def test_a_command_in_the_wrong_folder_refuses_and_leaves_nothing(tmp_path, command):
    elsewhere = Installation(tmp_path)
    del elsewhere.environment["CROWDSPAN_DATA_DIR"]
    result = elsewhere.command(*command)
    assert (result.returncode, "no data folder" in result.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == []
