import ast
import csv
import re

import pytest
import typer
from typer.testing import CliRunner

from annotation_platform.cli.convert import convert
from annotation_platform.spans.dataset import Answer, Document, Prediction
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import exchange, read_dataset
from annotation_platform.spans.formats.common.json_lines import write_json_lines
from annotation_platform.spans.span import Span
from tests.shared_data import shared
from tests.spans.formats.files import answered, found, texts

TEXT = "😀 Buy Xanax now"
XANAX = (Span(6, 11, "Drug"),)


def test_documents_as_other_programs_write_them(tmp_path):
    content = '\ufeff{"id": 7, "text": "a\u2028b", "title": "T", "n": NaN}\r\n\r\n'
    (tmp_path / "d").write_bytes(content.encode())
    expected = Document("7", "a\u2028b", "T", {"n": None})
    assert exchange.read_answers(tmp_path / "d", None).documents == {"7": expected}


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
    dataset = exchange.read_answers(tmp_path / "d", None)
    assert list(dataset.documents) == ["1"]
    assert re.search(f"d, line 3: .*{cause}", dataset.report.describe())


def test_predictions_are_read_as_a_reference(tmp_path):
    predictions = [Prediction("a", {XANAX[0]: 0.5}, 0.7), Prediction("b", {}, 1)]
    write_json_lines(tmp_path / "p", map(exchange.prediction_line, predictions))
    documents = {"a": Document("a", TEXT)}
    dataset = exchange.read_reference(tmp_path / "p", documents)
    assert dataset.reference == {"a": XANAX}
    assert "line 2: document 'b' is not among" in dataset.report.describe()


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(TypeError):
        write_json_lines(tmp_path / "out", [{"a": 1}, {"a": object()}])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_mturk_batch_through_the_command(tmp_path):
    source = shared("mturk-batch") / "batch-results.csv"
    app = typer.Typer()
    app.command()(convert)
    options = ["--from", "mturk-csv", "--to", "exchange", "--output", str(tmp_path)]
    assert CliRunner().invoke(app, [str(source), *options]).exit_code == 0
    dataset = read_dataset(tmp_path, "exchange")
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
    with pytest.raises(
        InputError, match=r"line 2: .* 1-12 lies outside the text or inside a character"
    ):
        read("mturk-csv", mturk_file(start=1))


def test_mturk_text_column_is_not_guessed_between_two(read):
    content = mturk_file(note="long enough for the offsets")
    with pytest.raises(InputError, match=r"'Input\.ad', 'Input\.note'"):
        read("mturk-csv", content)
    assert read("mturk-csv", content, text_column="AD").documents["h"].text == TEXT


def test_one_hit_id_with_two_texts_is_two_documents(read):
    header, row = mturk_file().splitlines()
    other = row.replace("Buy", "Get").replace(",w,", ",v,")
    dataset = read("mturk-csv", "\n".join([header, row, other, other.replace(",v,", ",u,")]))
    first, second, third = (dataset.documents[each.document].text for each in dataset.answers)
    assert (first, second, third) == (TEXT, "😀 Get Xanax now", "😀 Get Xanax now")
    assert len(dataset.documents) == 2
    assert found(dataset, "more than one text") == [3]


def test_a_few_bad_spans_do_not_choose_mturks_text_column(read):
    header, row = mturk_file().splitlines()
    rows = [row.replace(",w,", f",w{number},") for number in range(3)]
    rows[1] = rows[1].replace(":12", ":90")
    dataset = read("mturk-csv", "\n".join([header, *rows]))
    assert [each.annotator for each in dataset.answers] == ["w0", "w2"]
    assert found(dataset, "bad span") == [3]


def test_an_assignment_without_a_form_is_no_empty_answer(read):
    dataset = read("mturk-csv", mturk_file() + f"h,v,Approved,3,{TEXT},short,\n")
    assert [each.annotator for each in dataset.answers] == ["w"]
    assert found(dataset, "nothing in any Answer column") == [3]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("csv", "one,two\na,b\n", "name the text column"),
        ("spacy", "text", "not a spaCy DocBin"),
        ("exchange", "text", "is a folder"),
        ("conll", "\n", "no documents"),
        ("doccano", {"text": "a", "label": "positive"}, "start, end, label"),
        ("label-studio", [{"data": {"text": "a"}, "annotations": 3}], "list of objects"),
        ("mturk-csv", "HITId,WorkerId,Input.a,Answer.b\nh,w,x,y", "no Answer column"),
        ("conll-bilou", "", "choose from exchange, brat"),
        ("brat", "T1", "needs the folder"),
    ],
)
def test_refusals(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_mturk_gives_its_rows_no_cells_under_approve_and_reject(read):
    header, row = mturk_file().splitlines()
    cut_short = "h,v,Approved,3"
    dataset = read("csv", f"{header},Approve,Reject\n{row}\n{cut_short}\n", "batch.csv")
    assert [each.spans for each in dataset.answers] == [XANAX]
    assert found(dataset, "cannot be read") == [3]


@pytest.mark.parametrize(
    ("start", "text"), [(7, "I & we Xanax today"), (11, "I &amp; we Xanax today")]
)
def test_mturk_offsets_count_the_text_that_the_browser_showed(read, start, text):
    content = mturk_file(start=start).replace(":12", f":{start + 5}")
    dataset = read("mturk-csv", content.replace(TEXT, "I &amp; we Xanax today"))
    assert (texts(dataset), answered(dataset)) == ([text], [("w", [("Xanax", "Drug")])])


def test_doccanos_categories_are_neither_spans_nor_empty_answers(read):
    lines = ({"text": "Fine tea", "label": ["positive"]}, {"text": "Some tea", "label": []})
    dataset = read("doccano", lines)
    assert (len(dataset.documents), dataset.reference, found(dataset, "categories")) == (2, {}, [1])


def test_a_blank_line_of_the_ner_annotator_is_no_document(read):
    pairs = [["Buy tea", {"entities": [[4, 7, "X"]]}], ["\r", {"entities": []}]]
    dataset = read("spacy-json", {"classes": ["X"], "annotations": pairs})
    assert (texts(dataset), found(dataset, "without text")) == (["Buy tea"], [1])


def test_prodigys_files_of_two_annotators_share_their_documents(read_zip):
    task = {"text": "Buy tea", "answer": "accept"}
    span = {"start": 4, "end": 7, "label": "X"}
    dataset = read_zip("prodigy", {"u.jsonl": (task | {"spans": [span]},), "v.jsonl": (task,)})
    assert (texts(dataset), answered(dataset)) == (["Buy tea"], [("u", [("tea", "X")]), ("v", [])])


def test_label_studios_target_storage_has_a_file_for_each_annotation(read_zip):
    region = {"type": "labels", "value": {"start": 4, "end": 7, "labels": ["X"]}}
    task = {"id": 9, "data": {"text": "Buy tea"}}
    files = {
        str(user): {"completed_by": {"id": user}, "result": result, "task": task}
        for user, result in [(1, [region]), (2, [])]
    }
    assert answered(read_zip("label-studio", files)) == [("1", [("tea", "X")]), ("2", [])]


def test_sentences_without_a_header_keep_their_commas(read):
    rows = ["The tea was good, really", "The coffee was far too weak", "No milk, no sugar, thanks"]
    assert texts(read("csv", "\n".join(rows))) == rows
