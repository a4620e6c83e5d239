import ast
import csv
import json
import zipfile

import pytest
import typer
from typer.testing import CliRunner

from annotation_platform.cli.convert import convert
from annotation_platform.spans.dataset import Answer, Document, Prediction
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import exchange, read_dataset
from annotation_platform.spans.formats.json_lines import write_json_lines
from annotation_platform.spans.span import Span
from tests.shared_data import shared

TEXT = "😀 Buy Xanax now"
XANAX = (Span(6, 11, "Drug"),)


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        source = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "upload").write_bytes(source.encode())
        return read_dataset(tmp_path / "upload", name, name="in.txt", **options)

    return read


def test_documents_as_other_programs_write_them(tmp_path):
    content = '\ufeff{"id": 7, "text": "a\u2028b", "title": "T", "n": NaN}\r\n\r\n'
    (tmp_path / "d").write_bytes(content.encode())
    expected = Document("7", "a\u2028b", "T", {"n": None})
    assert exchange.read_documents(tmp_path / "d") == {"7": expected}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "1", "text": "b"}', "already used"),
        ('{"id": 2}', "text is missing"),
        ('{"id": 2, "text": "\\ud83d"}', "D83D"),
        ('{"id"', "not valid JSON"),
        ("[]", "one JSON object"),
        ("[", "one JSON object"),
        pytest.param("[" * 9_999, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_document_is_named_by_line(tmp_path, line, cause):
    (tmp_path / "d").write_text('{"id": 1, "text": "a"}\n\n' + line)
    with pytest.raises(InputError, match=f"d, line 3: .*{cause}"):
        exchange.read_documents(tmp_path / "d")


def test_predictions_are_read_as_a_reference(tmp_path):
    predictions = [Prediction("a", {XANAX[0]: 0.5}, 0.7), Prediction("b", {}, 1)]
    write_json_lines(tmp_path / "p", map(exchange.prediction_line, predictions))
    documents = {"a": Document("a", TEXT)}
    assert exchange.read_reference(tmp_path / "p", documents, ignore_unknown=True) == {"a": XANAX}
    with pytest.raises(InputError, match="line 2: document 'b' is not among"):
        exchange.read_reference(tmp_path / "p", documents)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(TypeError):
        write_json_lines(tmp_path / "out", [{"a": 1}, {"a": object()}])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "tags",
    ["B-X I-X B-X O B-Y", "I-X I-X B-X O I-Y", "B-X L-X U-X O U-Y", "B-X E-X S-X O S-Y"],
)
@pytest.mark.parametrize("layout", ["{1}\t{2}\n", "{1} NN I-NP {2} \r\n", "{0}\t{1}\t{2}\n"])
def test_conll_schemes(read, tags, layout):
    rows = zip(range(1, 6), "#abcd", tags.split(), strict=True)
    dataset = read("conll", "# sent_id = 1\n" + "".join(layout.format(*row) for row in rows))
    assert dataset.documents["in-1"].text == "# a b c d"
    assert dataset.reference == {"in-1": ((0, 3, "X"), (4, 5, "X"), (8, 9, "Y"))}


def test_conll_documents(read):
    dataset = read("conll", "-DOCSTART- -X- O\n\na I-X\n\t\nb I-X\n\n-DOCSTART- -X- O\n\nc O\n")
    assert [document.text for document in dataset.documents.values()] == ["a\nb", "c"]
    assert dataset.reference["in-1"] == ((0, 1, "X"), (2, 3, "X"))
    with pytest.raises(InputError, match="line 2: the last column holds 'NN'"):
        read("conll", "a O\nb NN\n")


def test_mturk_batch_through_the_command(tmp_path):
    source = shared("mturk-batch") / "batch-results.csv"
    app = typer.Typer()
    app.command()(convert)
    options = ["--from", "mturk-csv", "--to", "exchange", "--output", str(tmp_path)]
    assert CliRunner().invoke(app, [str(source), *options]).exit_code == 0
    dataset = exchange.read_folder(tmp_path)
    assert (len(dataset.documents), len(dataset.answers)) == (60, 180)
    assert sum(len(answer.spans) for answer in dataset.answers) == 712
    assert sum(not answer.spans for answer in dataset.answers) == 9
    with source.open(encoding="utf-8", newline="") as file:
        for row, answer in zip(csv.DictReader(file), dataset.answers, strict=True):
            text = dataset.documents[answer.document].text
            quoted = ast.literal_eval(row["text_spans_2"])  # the authors' slices, as ASCII
            slices = [text[start:end].encode("ascii", "ignore") for start, end, _ in answer.spans]
            assert sorted(slices) == sorted(quote.encode() for quote in quoted)


def mturk_file(note="short", start=7):
    answer = (
        '[{"sure":True,"comment":"True, I \\"think\\" False","e":{"entities":'
        f'[{{"startOffset":{start},"endOffset":12,"label":"Drug"}}]}}}}]'
    ).replace('"', '""')
    return (
        "HITId,WorkerId,AssignmentStatus,WorkTimeInSeconds,Input.ad,Input.note,Answer.taskAnswers\n"
        f'h,w,Rejected,31,{TEXT},{note},"{answer}"\n'
    )


def test_mturk_assignment(read):
    dataset = read("mturk-csv", mturk_file())
    assert dataset.documents == {"h": Document("h", TEXT, metadata={"note": "short"})}
    assert dataset.answers == [Answer("h", "w", XANAX, 'True, I "think" False', 31, True)]
    with pytest.raises(InputError, match="line 2: offset 1 falls in the middle"):
        read("mturk-csv", mturk_file(start=1))


def test_mturk_text_column_is_not_guessed_between_two(read):
    content = mturk_file(note="long enough for the offsets")
    with pytest.raises(InputError, match=r"'Input\.ad', 'Input\.note'"):
        read("mturk-csv", content)
    assert read("mturk-csv", content, text_column="AD").documents["h"].text == TEXT


def region(start, text="Xanax"):
    return {"start": start, "end": start + 5, "text": text, "labels": ["Drug"]}


def annotation(user, *regions, **more):
    return {"completed_by": user, "result": [{"value": each} for each in regions], **more}


def test_label_studio_offsets_follow_the_quoted_text(read):
    given = [annotation(1, region(6)), annotation({"id": 2}, region(7)), annotation(3)]
    task = {"id": 9, "data": {"ad": TEXT}, "annotations": given}
    given.append(annotation(4, was_cancelled=True))
    expected = [Answer("9", "1", XANAX), Answer("9", "2", XANAX), Answer("9", "3", ())]
    assert read("label-studio", [task]).answers == expected
    given.append(annotation(5, region(3)))
    with pytest.raises(InputError, match="task '9': span 3-8 quotes 'Xanax'"):
        read("label-studio", [task])


def test_label_studio_json_min(read):
    rows = [
        {"id": 1, "text": TEXT, "label": [region(7)], "annotator": 1, "annotation_id": 1},
        {"id": 2, "text": "nothing", "annotator": 1, "annotation_id": 2},
        {"id": 3, "text": "not annotated"},
    ]
    dataset = read("label-studio", rows)
    assert (dataset.reference, dataset.answers) == ({"1": XANAX, "2": ()}, [])


@pytest.mark.parametrize(
    "spans",
    [
        {"label": [[6, 11, "Drug"]], "Comments": []},
        {"labels": [[7, 12, "Drug"]]},
        {"entities": [{"id": 1, "start_offset": 6, "end_offset": 11, "label": "Drug"}]},
    ],
)
def test_doccano_forms(read, spans):
    line = {"id": 1, "text": TEXT, **spans}
    assert read("doccano", line).reference == read("doccano", [line]).reference == {"1": XANAX}


def test_doccano_archive_has_a_file_for_each_user(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("v.jsonl", json.dumps({"id": 1, "text": TEXT, "label": XANAX}))
        archive.writestr("w.jsonl", json.dumps({"id": 1, "text": TEXT, "label": []}))
    answers = read_dataset(tmp_path / "a.zip", "doccano").answers
    assert answers == [Answer("1", "v", XANAX), Answer("1", "w", ())]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("csv", "id,text\n1,a\n1,b\n", "line 3: the id '1' was already used"),
        ("csv", "one,two\na,b\n", "name the text column"),
        ("spacy", "text", "not a spaCy DocBin"),
        ("exchange", "text", "is a folder"),
        ("conll", "\n", "no documents"),
        ("doccano", {"text": "a", "label": ["positive"]}, "start, end, label"),
        ("label-studio", [{"data": {"text": "a"}, "annotations": 3}], "list of objects"),
        ("mturk-csv", "HITId,WorkerId,Input.a,Answer.b\nh,w,x,y", "no Answer column"),
        ("brat", "", "choose from exchange, conll"),
    ],
)
def test_refusals(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)
