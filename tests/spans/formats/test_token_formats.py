"""CoNLL, tables of words and Hugging Face data sets: a tag for each token."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation_platform.spans import limits
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.formats.tokens.tags import parse_any_tag, spans_of_tags
from tests.spans.formats.files import answered, found, marked, texts

KAGGLE = (
    'Sentence #,Word,POS,Tag\nSentence: 1,Earl,NNP,B-Tea\n,Grey,NNP,I-Tea\n,",",",",O\n'
    ',"""",``,O\nSentence: 2,None,NN,O\n,Assam,NNP,B-Tea\n'
)
CONLL_U = "# text = Tee vom Ulmer Lu's.\n" + "".join(
    f"{number}\t{form}\t_\tX\t_\t_\t0\tdep\t_\t{misc}\n"
    for number, form, misc in [
        ("1", "Tee", "Lang=de"),
        ("2-3", "vom", "_"),
        ("2", "von", "NER=O"),
        ("3", "dem", "NER=O"),
        ("3.1", "gekauft", "_"),
        ("4", "Ulmer", "NER=B-LOC"),
        ("5-6", "Lu's", "SpaceAfter=No"),
        ("5", "Lu", "NER=B-PER"),
        ("6", "'s", "NER=O"),
        ("7", ".", "NER=O"),
    ]
)


@pytest.mark.parametrize(
    "tags",
    [
        "B-X I-X I-X B-X O B-Y",
        "I-X I-X I-X B-X O I-Y",
        "B-X I-X L-X U-X O U-Y",
        "B-X I-X E-X S-X O S-Y",
        "B-X M-X E-X S-X O S-Y",
        "X-B X-I X-I X-B O Y-B",
    ],
)
@pytest.mark.parametrize(
    "layout",
    [
        "{1}\t{2}\n",
        "{1} NN I-NP {2} \r\n",
        "{0}\t{1}\t{2}\n",
        "doc 7 {0} {1} {2} -\n",
        "{0}\t{1}\t{2}\tO\tanna\n",
        "{2}\t{1}\n",
        "{1}|NN|{2} ",
    ],
)
def test_conll_schemes_and_layouts(read, tags, layout):
    rows = zip(range(1, 7), "#acdfg", tags.split(), strict=True)
    dataset = read("conll", "# sent_id = 1\n" + "".join(layout.format(*row) for row in rows))
    assert texts(dataset) == ["# a c d f g"]
    assert marked(dataset) == [("# a c", "X"), ("d", "X"), ("g", "Y")]


@given(st.lists(st.sampled_from(["O", "B-X", "I-X", "B-Y", "I-Y"]), max_size=8))
def test_tags_give_the_entities_that_seqeval_finds(tags):
    from seqeval.metrics.sequence_labeling import get_entities

    spans = spans_of_tags([(i, i + 1) for i in range(len(tags))], map(parse_any_tag, tags))
    assert [(s["label"], s["start"], s["end"] - 1) for s in spans] == get_entities(tags)


@pytest.mark.parametrize(
    ("content", "text", "spans"),
    [
        (
            "Earl B\nGrey I\nor O\nmate B\n",
            "Earl Grey or mate",
            [("Earl Grey", "Entity"), ("mate", "Entity")],
        ),
        (
            "# drinks\nhot\tO\n#mate\tTEA\nUlm\tLOC\n",
            "hot #mate Ulm",
            [("#mate", "TEA"), ("Ulm", "LOC")],
        ),
        ("hot JJ O\nEarl Grey NNP B-X\ntea NN O\n", "hot Earl Grey tea", [("Earl Grey", "X")]),
        ("hot\tO\nEarl Grey\tB-X\n", "hot Earl Grey", [("Earl Grey", "X")]),
        ("hot O\nmate B-X sure\ntea O\n", "hot mate tea", [("mate", "X")]),
        ("绿 B-X\n  I-X\n茶 I-X\n", "绿 茶", [("绿 茶", "X")]),
        ("Token Label\n12 B-N\n7 O\n", "12 7", [("12", "N")]),
        ("12 CD B-N\n7 CD O\nbags NNS O\n", "12 7 bags", [("12", "N")]),
        ("#\tsite\t[2020]\n1\tI\tO\tO\n2\tO\tB-X\tO\n", "I O", [("O", "X")]),
        ("hot -X- _ O\nmate -X- _ B-Herb Tea\n", "hot mate", [("mate", "Herb Tea")]),
        ("1\thot\t*\n2\tmate\tB-X\n", "hot mate", [("mate", "X")]),
        (
            "d 0 Earl (S(NP* (X* (ARG0*\nd 1 of * * *\nd 2 Grey *) *) *)\nd 3 won *) * (V*)\n\n"
            "d 0 in (S* * * *\nd 1 Ulm *) (Y) (ARG1*) *\n",
            "Earl of Grey won in Ulm",
            [("Earl of Grey", "X"), ("Ulm", "Y")],
        ),
        ("hot/O and/or/O mate/B-X\n", "hot and/or mate", [("mate", "X")]),
    ],
)
def test_conll_as_people_write_it(read, content, text, spans):
    dataset = read("conll", content)
    assert (" ".join(texts(dataset)), marked(dataset)) == (text, spans)


def test_conll_documents(read, monkeypatch):
    content = "-DOCSTART- -X- O\n\na I-X\n\t\nb I-X\n\n-DOCSTART- -X- O\n\nc O\n"
    dataset = read("conll", content)
    assert texts(dataset) == ["a\nb", "c"]
    assert dataset.reference["in-1"] == ((0, 1, "X"), (2, 3, "X"))
    monkeypatch.setattr(limits, "LISTING_CHARACTERS", 3)
    assert found(dataset := read("conll", content), "too long") == [3]
    assert texts(dataset) == ["a", "b", "c"]


@pytest.mark.parametrize("bad", ["milk", "milk DRINK"])
def test_a_bad_line_costs_its_sentence(read, bad):
    dataset = read("conll", f"tea B-X\n\nhot O\n{bad}\n\nmate B-X\n")
    assert list(dataset.reference) == ["in-1", "in-3"]
    assert found(dataset, "cannot be read") == [4]


def test_two_columns_of_tags_must_be_named(read):
    content = "tea B-X B-X\nor O O\nmate B-X B-Y\n"
    with pytest.raises(InputError, match=r"columns 2 and 3 hold tags.*--tag-column"):
        read("conll", content)
    dataset = read("conll", content, tag_column="3")
    assert marked(dataset) == [("tea", "X"), ("mate", "Y")]
    assert "tags in another column: 2" in dataset.report.describe()
    assert len(marked(read("conll", content, tag_column="2,3"))) == 3
    assert texts(read("conll", "teas tea O\n", token_column="2")) == ["tea"]
    with pytest.raises(InputError, match="no column '4'; give a number from 1 to 3"):
        read("conll", content, tag_column="4")
    with pytest.raises(InputError, match="no column holds tags"):
        read("conll", "hot JJ\ntea NN\n")


def test_a_column_of_nested_spans_is_read_too(read):
    dataset = read("conll", "1\tUni\tB-ORG\tO\n2\tUlm\tI-ORG\tB-LOC\n")
    assert marked(dataset) == [("Uni Ulm", "ORG"), ("Ulm", "LOC")]


def test_tags_that_begin_late_in_another_column_are_counted(read):
    dataset = read("conll", "tea B-X O\n\n" * 5_001 + "mate O B-Y\n")
    assert found(dataset, "another column") == [10_003]


def test_conll_u(read):
    dataset = read("conll", CONLL_U)
    assert texts(dataset) == ["Tee vom Ulmer Lu's."]
    assert marked(dataset) == [("Ulmer", "LOC"), ("Lu", "PER")]
    assert read("conll", CONLL_U.replace("NER=", "Gloss=x")).reference == {}
    two = CONLL_U.replace("NER=B-LOC", "NER=B-LOC|Fine=B-CITY")
    with pytest.raises(InputError, match="'NER', 'Fine' hold tags"):
        read("conll", two)
    assert marked(read("conll", two, tag_column="fine")) == [("Ulmer", "CITY")]


@pytest.mark.parametrize(
    "content",
    [
        KAGGLE,
        'id;token;label\n0;Earl;B-Tea\n0;Grey;I-Tea\n0;,;O\n0;"""";O\n1;None;O\n1;Assam;B-Tea',
        'Teas\n\nword\ttag\nEarl\tB-Tea\nGrey\tI-Tea\n,\tO\n"\tO\n\nNone\tO\nAssam\tB-Tea\n',
    ],
)
def test_one_word_a_row(read, content):
    dataset = read("word-csv", content)
    assert texts(dataset) == ['Earl Grey , "', "None Assam"]
    assert marked(dataset) == [("Earl Grey", "Tea"), ("Assam", "Tea")]


def test_a_bad_row_of_words_costs_its_sentence(read):
    dataset = read("word-csv", KAGGLE.replace('",",","', ",,,"))
    assert (texts(dataset), found(dataset, "cannot be read")) == (["None Assam"], [4])


@pytest.mark.slow
def test_what_datasets_writes_is_read_with_its_names(tmp_path):
    import datasets

    names = ["O", "B-NO", "I-NO"]
    features = datasets.Features(
        tokens=datasets.List(datasets.Value("string")),
        pos_tags=datasets.List(datasets.ClassLabel(names=["NN", "JJ", "CC"])),
        ner_tags=datasets.List(datasets.ClassLabel(names=names)),
    )
    rows = {"tokens": [["Earl", "Grey", "or"]], "pos_tags": [[0, 0, 2]], "ner_tags": [[1, 2, 0]]}
    written = datasets.Dataset.from_dict(rows, features)
    written.to_json(tmp_path / "train.jsonl")
    with pytest.raises(InputError, match="the tags are numbers"):
        read_dataset(tmp_path, "huggingface")
    expected = [("Earl Grey", "NO")]
    assert (
        marked(read_dataset(tmp_path / "train.jsonl", "huggingface", tag_names=names)) == expected
    )
    written.info.write_to_directory(str(tmp_path))
    assert marked(read_dataset(tmp_path, "huggingface")) == expected
    (tmp_path / "dataset_info.json").unlink()
    card = datasets.info.DatasetCardData()
    datasets.info.DatasetInfosDict(default=written.info).to_dataset_card_data(card)
    (tmp_path / "README.md").write_text(f"---\n{card.to_yaml()}\n---\nTeas")
    assert marked(read_dataset(tmp_path, "huggingface")) == expected


def test_hugging_face_rows(read):
    rows = (
        {"text": "Hot  mate!", "tokens": ["Hot", "mate", "!"], "ner_tags": ["O", "B-X", "O"]},
        {"tokens": ["Hot", "tea"], "ner_tags": ["O"]},
        {"tokens": ["Cold", "tea"], "ner_tags": [-1, -1]},
    )
    dataset = read("huggingface", rows)
    assert (texts(dataset), dataset.reference) == (
        ["Hot  mate!", "Cold tea"],
        {"in-1": ((5, 9, "X"),)},
    )
    assert found(dataset, "cannot be read") == [2]


def test_tags_that_are_numbers_take_their_names(read):
    names = {"tag_names": "O,B-Tea,I-Tea"}
    assert marked(read("conll", "Buy 0\nEarl 1\nGrey 2\n", **names)) == [("Earl Grey", "Tea")]
    assert marked(read("word-csv", "tag,word\n0,Buy\n1,mate\n", **names)) == [("mate", "Tea")]


def test_stacked_tags_and_cells_too_many_are_named(read):
    dataset = read("conll", "Earl B-Tea|B-Name\n\nBuy O\nmate B-Tea leaf\nhere O\nnow O\nor O\n")
    assert marked(dataset) == [("mate", "Tea")]
    assert (found(dataset, "cannot be read"), found(dataset, "other lines")) == ([1], [4])


def test_tag_names_may_be_pasted_as_python_prints_them(read):
    row = {"tokens": ["Buy", "mate"], "ner_tags": [0, 1]}
    assert marked(read("huggingface", (row,), tag_names="['O', 'B-Tea']")) == [("mate", "Tea")]


@pytest.mark.parametrize(
    "content",
    [
        "tokens,ner_tags\n\"['Buy', 'Bo\\'s', 'tea']\",\"['O', 'B-X', 'I-X']\"\n",
        'tokens,ner_tags\n"[\'Buy\' ""Bo\'s""\n \'tea\']",[0 1 2]\n',
        "Sentence,Tag\nBuy Bo's tea,\"['O', 'B-X', 'I-X']\"\n",
        "text,labels\nBuy Bo's tea,O B-X I-X\n",
    ],
)
def test_a_table_with_one_tagged_sentence_a_row(read, content):
    dataset = read("csv", content, "train.csv", tag_names="O,B-X,I-X")
    assert (texts(dataset), marked(dataset)) == (["Buy Bo's tea"], [("Bo's tea", "X")])


def test_a_listing_with_keywords_is_no_tagged_sentence(read):
    content = "text,tags\nGreen tea,\"['hot', 'cheap']\"\nBlue mug,\"[3, 7]\"\n"
    dataset = read("csv", content, "shop.csv")
    assert (dataset.report.format, dataset.reference) == ("csv", {})


@pytest.mark.parametrize("path", ["{}/shop.conll", "annotation/shop.txt/{}.conll"])
def test_conll_files_of_one_text_are_answers(read_zip, path):
    files = {path.format("u"): "hot O\nmate B-X\n", path.format("v"): "hot O\nmate O\n"}
    dataset = read_zip("conll", files)
    assert list(dataset.documents) == ["shop-1"]
    assert answered(dataset) == [("u", [("mate", "X")]), ("v", [])]


def test_the_splits_of_a_corpus_are_all_its_reference(read_zip):
    files = {"de/a.txt": "Tee B-X\nda O\n", "en/a.txt": "tea B-X\nhere O\n"}
    files |= {"en/a.dev": "mate B-X\nhere O\n", "labels.txt": "O\nB-X\n"}
    dataset = read_zip("conll", files)
    assert marked(dataset) == [("Tee", "X"), ("mate", "X"), ("tea", "X")]
    assert found(dataset, "other files") == [None]


def test_two_annotators_rows_of_words_are_not_joined(read):
    content = "annotator,sentence_id,word,tag\nu,1,mate,B-X\nv,1,mate,O\n"
    with pytest.raises(InputError, match="line 3: this sentence has rows of several annotators"):
        read("word-csv", content)
    assert texts(read("word-csv", content.replace("v,1", "v,2"))) == ["mate", "mate"]


def test_a_table_of_words_needs_no_header(read):
    dataset = read("word-csv", "mate,B-X\nhere,O\n\ntea,B-X\n")
    assert (texts(dataset), marked(dataset)) == (
        ["mate here", "tea"],
        [("mate", "X"), ("tea", "X")],
    )
