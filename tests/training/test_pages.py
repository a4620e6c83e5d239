import pytest
from django.urls import reverse

from annotation_platform.spans.learning.settings import Settings
from annotation_platform.web.training.form import RunForm, initial_like
from tests.api.client import in_project
from tests.builders import make_member
from tests.training.rows import finished, make_corpus, make_shop_release


@pytest.fixture
def train(client, project, lead):
    """Posts the form as it opens, with these changes."""
    release = make_shop_release(project)
    client.force_login(lead)
    untouched = {
        field.name: field.value() for field in RunForm(project) if field.value() is not None
    }

    def post(**changes):
        fields = untouched | {"release": release.pk} | changes
        return client.post(reverse("run-new", args=[project.pk]), fields)

    return post


def test_the_untouched_form_trains_the_crf_and_its_playground_answers(client, project, train):
    page = train().url
    run = finished(project.runs.get())

    assert (run.state, run.settings) == ("done", Settings().as_json())
    assert "F1 on unseen spans" in client.get(page).text
    found = client.post(f"{page}playground/", {"text": "buy\r\ncodeine today"}, follow=True)
    assert [(span["start"], span["text"]) for span in found.context["spans"]] == [(4, "codeine")]


def test_only_whoever_asked_reads_a_playground_text(client, project, lead, train):
    page = f"{train().url}playground/"
    finished(project.runs.get())
    asker, colleague = (make_member(project, "reviewer") for _ in range(2))
    client.force_login(asker)
    answer = client.post(page, {"text": "my private codeine"}).url
    in_api = f"predictions/{project.predictions.get().pk}/"

    for reader in asker, colleague, lead:
        client.force_login(reader)
        assert ("my private" in client.get(answer).text) == (reader == asker)
        in_project(project, reader).expect(200 if reader == asker else 404, "GET", in_api)


def test_the_form_offers_every_setting_and_can_repeat_a_run(project, train):
    forum = make_corpus(project, "text", "forum.txt", "codeine from elsewhere\n")
    terms = make_corpus(project, "terms", "terms.csv", "term,label\ncodeine,Drug\n")
    train(
        model="other",
        encoder="https://huggingface.co/an/encoder",
        domain=["listings", f"corpus {forum.pk}"],
        task="listings",
        terms=terms.pk,
        vary="head = linear, two-layer\r\n\r\ndropout=0,0.5,",
        seeds=2,
        trials=3,
    )
    first = project.runs.get()
    train(**initial_like(first))

    assert first.settings.keys() <= RunForm(project).fields.keys()
    assert first.settings["model"] == "an/encoder"
    assert first.vary == [["head", ["linear", "two-layer"]], ["dropout", [0, 0.5]]]
    assert first.adaptation["domain_corpora"] == [forum.pk]
    same = project.runs.values_list("settings", "vary", "seeds", "drawn_trials", "adaptation")
    assert same[0] == same[1]


def test_a_mistake_in_the_form_is_named_and_loses_nothing(project, train):
    for vary, cause in {
        "l1 0.1": "Write a setting",
        "l1=0.1,nan": "L1 must be from 0",
        "few_shot=100": "has only",
    }.items():
        page = train(vary=vary, trials=1, name="Kept").text
        assert cause in page
        assert 'value="Kept"' in page
    assert not project.runs.exists()
