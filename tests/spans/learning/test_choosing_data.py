from annotation_platform.spans.dataset import Document, Prediction
from annotation_platform.spans.learning.examples import Example
from annotation_platform.spans.learning.files import TrainingFiles
from annotation_platform.spans.learning.picking import pick
from annotation_platform.spans.learning.settings import Settings
from annotation_platform.spans.learning.terms import label_by_terms
from annotation_platform.spans.learning.vocabulary import vocabulary_overlap
from annotation_platform.spans.span import Span
from tests.spans.learning import shop

SECRET = "Ten grams of blue haze, packed twice and sent on Monday from the north"


def test_adaptations_never_read_dev_or_test_text():
    data = shop.corpus()
    dev_text, other = data.dev[0].document.text, "Nothing like it was ever held out"
    inside_a_longer = " ".join([*map(str, range(100)), SECRET])
    leaks = [dev_text, SECRET.upper().replace(",", ""), SECRET[:52], inside_a_longer]
    kept = shop.corpus(
        test=[Example(Document("secret", SECRET), ())],
        domain=[*leaks, other],
        task=[data.dev[1], data.train[0]],
    ).without_leaks()
    assert (kept.domain, kept.task) == ([other], [data.train[0]])


def test_neither_a_near_duplicate_nor_a_short_line_of_held_out_text_is_read():
    lines = ["Ten grams of blue haze", "packed twice and sent on Monday from the far north"]
    lines += ["no refunds after seven days"]
    text, other = "\n".join(lines), "Ten grams of green tea"
    kept = shop.corpus(
        test=[Example(Document("secret", text), ())],
        domain=[*lines, text.replace("Monday", "Friday"), other],
    ).without_leaks()
    assert kept.domain == [other]


def test_train_loses_the_texts_of_dev_and_test():
    data = shop.corpus()
    leaking = shop.corpus(train=[data.dev[0], *data.train, data.test[0]])
    assert leaking.without_leaks().train == data.train


def test_a_larger_few_shot_draw_holds_the_smaller():
    def drawn(**settings):
        return shop.corpus().as_used(Settings(**settings)).train

    assert drawn(few_shot=20)[:10] == drawn(few_shot=10) != drawn(few_shot=10, seed=1)


def test_vocabulary_overlap():
    ours = [Example(Document("d", "Buy blue haze!"), (Span(4, 13, "Drug"),))]
    assert vocabulary_overlap(ours, ["BLUE sky,", "buy"]) == (3, 2 / 4, 1 / 2)


def test_terms_label_whole_tokens_and_the_longer_wins(tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text("Our terms\n\nTerm;LABEL\nhaze;Drug\n\nblue haze;Strain\n")
    documents = [Document("a", "Blue  Haze, haze or hazelnut"), Document("b", "hazelnut")]
    [example] = label_by_terms(documents, TrainingFiles().terms(path))
    assert example.spans == (Span(0, 10, "Strain"), Span(12, 16, "Drug"))


def test_a_terms_second_label_is_left_out_and_named(tmp_path):
    (path := tmp_path / "terms.csv").write_text("term,label\nhaze,Drug\nHaze,Dose\n")
    files = TrainingFiles()
    assert files.terms(path) == {"haze": "Drug"}
    assert "line 3: 'Haze' is Dose here and Drug in line 2" in files.report.describe()


def test_picking_prefers_doubt_and_skips_repeats():
    rows = {
        "sure": ("green tea", 0.99),
        "doubted": ("blue haze ten grams", 0.1),
        "repeat": ("Blue haze ten grams", 0.2),
        "other": ("white pills", 0.6),
    }
    documents = [Document(key, text) for key, (text, _) in rows.items()]
    predictions = [Prediction(key, {}, confidence) for key, (_, confidence) in rows.items()]
    assert pick(documents, predictions, 9) == ["doubted", "other", "sure", "repeat"]
