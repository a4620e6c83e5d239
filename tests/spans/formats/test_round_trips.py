import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans.dataset import Answer, Dataset, Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import read_dataset, write_dataset
from annotation_platform.spans.span import Span
from tests.shared_data import shared

PIECES = ["ab", "c", " ", "  ", "\r\n", "\t", "😀", "e\u0301", "药", "#", '"', "\u2028", "\xa0"]
texts = st.lists(st.sampled_from(PIECES), max_size=10).map(lambda parts: "x" + "".join(parts))


@st.composite
def span_sets(draw, text):
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    found = draw(st.lists(st.tuples(edges, st.sampled_from(["Drug", "a-b"])), max_size=4))
    return tuple(sorted({Span(*pair, label) for pair, label in found}))


@st.composite
def datasets(draw, annotators=(), reference=True):
    dataset = Dataset()
    for key, text in enumerate(draw(st.lists(texts, min_size=1, max_size=3))):
        key = str(key)
        dataset.documents[key] = Document(key, text, "Title", {"label": "shop", "n": [1]})
        dataset.answers += [Answer(key, name, draw(span_sets(text))) for name in annotators]
        if reference:
            dataset.reference[key] = draw(span_sets(text))
    return dataset


def there_and_back(dataset, folder, name, file=None):
    path = folder / (file or name)
    losses = write_dataset(dataset, path, name)
    return read_dataset(path, name), losses


def marked(dataset):
    """What the reference marks, whatever the white space."""
    return [
        ("".join(dataset.documents[key].text[start:end].split()), label)
        for key, spans in dataset.reference.items()
        for start, end, label in spans
    ]


@pytest.mark.parametrize(
    ("name", "file", "kinds"),
    [
        ("exchange", "folder", datasets("vw")),
        ("exchange", "set.zip", datasets("vw")),
        ("label-studio", None, datasets("vw") | datasets() | datasets("vw", reference=False)),
        ("doccano", None, datasets() | datasets("vw", reference=False)),
    ],
)
@given(data=st.data())
def test_nothing_changes(tmp_path_factory, name, file, kinds, data):
    dataset = data.draw(kinds)
    back, losses = there_and_back(dataset, tmp_path_factory.getbasetemp(), name, file)
    assert back == dataset
    assert not losses


@pytest.mark.parametrize("name", ["conll", "spacy"])
@given(dataset=datasets())
def test_token_formats_account_for_every_span(tmp_path_factory, name, dataset):
    back, losses = there_and_back(dataset, tmp_path_factory.getbasetemp(), name)
    assert len(marked(back)) + losses.lost == len(marked(dataset))
    assert set(marked(back)) <= set(marked(dataset))
    if name == "spacy":
        assert set(marked(back)) == {each for each in marked(dataset) if each[0]}
        assert back.documents == dataset.documents
        changed = [set(back.reference[key]) - set(old) for key, old in dataset.reference.items()]
        assert sum(map(len, changed)) <= losses.moved


@pytest.mark.parametrize(("part", "entities"), [("train", 1975), ("dev", 836), ("test", 1079)])
def test_wnut17_keeps_its_tokens_and_entities(tmp_path, part, entities):
    from seqeval.metrics.sequence_labeling import get_entities

    def sentences(path):
        lines = [line.strip("\t ") for line in path.read_text("utf-8").split("\n")]
        blocks = "\n".join(lines).strip().split("\n\n")
        return [[line.split("\t") for line in block.split("\n")] for block in blocks]

    source = shared("wnut17") / f"{part}.conll"
    exchanged, _ = there_and_back(read_dataset(source, "conll"), tmp_path, "exchange")
    assert not write_dataset(exchanged, tmp_path / "back.conll", "conll")
    written = sentences(tmp_path / "back.conll")
    assert written == sentences(source)
    assert len(marked(exchanged)) == entities
    assert len(get_entities([[tag for _, tag in each] for each in written])) == entities


def test_spacy_trains_on_what_is_written(tmp_path):
    import spacy
    from spacy.training import Corpus

    documents = {"a": Document("a", "😀 Buy  Xanax now"), "b": Document("b", "Not annotated")}
    dataset = Dataset(documents, reference={"a": (Span(6, 12, "Drug"),)})
    back, losses = there_and_back(dataset, tmp_path, "spacy", "train.spacy")
    assert back.reference == {"a": (Span(7, 12, "Drug"),)}
    assert losses.describe() == "0 spans lost, 1 moved"
    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    examples = list(Corpus(tmp_path / "train.spacy")(nlp))
    assert examples[0].get_aligned_ner() == ["O", "O", "O", "U-Drug", "O"]
    assert examples[1].get_aligned_ner() == [None, None]
    assert nlp.update(examples, sgd=nlp.initialize(lambda: examples))["ner"] > 0


def test_what_conll_cannot_hold_is_refused_or_reported(tmp_path):
    documents = {"a": Document("a", "Buy Xanax2mg now"), "b": Document("b", "Not annotated")}
    dataset = Dataset(documents, [Answer("a", "v", ()), Answer("a", "w", ())])
    with pytest.raises(InputError, match="has 2 answers"):
        write_dataset(dataset, tmp_path / "out", "conll")
    assert not list(tmp_path.iterdir())
    spans = (Span(4, 7, "Dose"), Span(4, 9, "Drug"))
    losses = write_dataset(replace(dataset, reference={"a": spans}), tmp_path / "out", "conll")
    assert (tmp_path / "out").read_text() == "Buy\tO\nXanax\tB-Drug\n2mg\tO\nnow\tO\n\n"
    assert losses.describe() == (
        "1 span lost, 0 moved; answers left out: 2; documents without annotation left out: 1"
    )


def uneven():
    """Only some documents have a title, metadata, an emoji or answers, and one machine answers."""
    documents = [
        Document("a", "😀 LSD", "Title", {"n": 1}),
        Document("b", "LSD"),
        Document("c", "x"),
    ]
    answers = [Answer("a", "v", (Span(2, 5, "Drug"),)), Answer("a", "tool", (), machine=True)]
    return Dataset({each.id: each for each in documents}, [*answers, Answer("b", "v", ())])


@pytest.mark.parametrize("name", ["exchange", "label-studio", "doccano"])
def test_machines_and_uneven_documents_come_back_as_they_were(tmp_path, name):
    assert there_and_back(uneven(), tmp_path, name)[0] == uneven()


def test_every_doccano_line_has_the_same_keys_and_only_a_label_is_null(tmp_path):
    write_dataset(uneven(), tmp_path / "out", "doccano")
    lines = [json.loads(line) for line in (tmp_path / "out").read_bytes().splitlines()]
    assert len({frozenset(line) for line in lines}) == 1
    assert [key for line in lines for key in line if line[key] is None] == ["label"]


def test_label_studio_tasks_have_a_title_and_only_the_reference_is_ground_truth(tmp_path):
    write_dataset(replace(uneven(), reference={"a": ()}), tmp_path / "out", "label-studio")
    tasks = json.loads((tmp_path / "out").read_bytes())
    assert [each["ground_truth"] for each in tasks[0]["annotations"]] == [False, False, True]
    assert [task["data"]["title"] for task in tasks] == ["Title", "", ""]
