"""The commands give the known figures of public crowd data."""

import pytest

from tests.shared_data import shared


@pytest.fixture
def scored(crowdspan, tmp_path):
    def run(name, **options):
        documents, answers, reference = (
            shared(name) / f"{file}.jsonl" for file in ("documents", "answers", "reference")
        )
        output = tmp_path / "consensus.jsonl"
        crowdspan("aggregate", documents=documents, answers=answers, output=output, **options)
        files = {"documents": documents, "reference": reference, "predicted": output}
        return crowdspan("score", "--json", **files).json()

    return run


@pytest.mark.parametrize(
    ("name", "expected"), [("news", [0.5367, 0.5078, 0.5134]), ("trials", [0.4501, 0.5151, 0.4631])]
)
def test_character_agreement(crowdspan, name, expected):
    files = {file: shared(name) / f"{file}.jsonl" for file in ("documents", "answers")}
    figures = crowdspan("agreement", "--json", **files).json()["character"]
    assert [round(figures[key], 4) for key in ("f1_micro", "f1_macro", "kappa")] == expected


@pytest.mark.parametrize(
    ("name", "level", "f1"), [("news", "span", 0.602), ("trials", "character", 0.697)]
)
def test_majority(scored, name, level, f1):
    assert round(scored(name, method="majority")[level]["f1"], 3) == f1


@pytest.mark.parametrize(
    ("name", "level", "crowd_kits"), [("news", "span", 0.716), ("trials", "character", 0.767)]
)
def test_dawid_skene(scored, name, level, crowd_kits):
    assert scored(name, method="dawid-skene")[level]["f1"] == pytest.approx(crowd_kits, abs=0.01)


def test_share(scored):
    at = {t: scored("oke-tools", method="share", threshold=t)["span"] for t in (0.2, 0.4, 0.6)}
    assert [at[0.2][count] for count in ("tp", "fp", "fn")] == [556, 402, 108]
    assert [round(at[threshold]["f1"], 3) for threshold in (0.4, 0.6)] == [0.747, 0.707]
