import pytest
from django.http import QueryDict

from annotation_platform.crowd.batches.selection import Selection, select_listings
from annotation_platform.guidelines.models import GoldQuestion
from annotation_platform.web.batches.selection import SelectionForm
from tests.builders import make_batch, make_listings


@pytest.fixture
def ids(project):
    rows = [
        {"text": "a" * 999, "Kind": "Öl ", "2024": 5, 'a."b': True},
        {"text": "b" * 1000, "Kind": "öl (raw)", "2024": "5"},
        {"text": "c", "Kind": None, "2024": 55},
    ]
    return [listing.pk for listing in make_listings(project, rows)]


@pytest.mark.parametrize(
    ("choice", "places"),
    [
        ({"length": "short"}, [0, 2]),
        ({"length": "long"}, [1]),
        ({"column": "Kind", "value": "öl"}, [0]),
        ({"column": "2024", "value": "5"}, [0, 1]),
        ({"column": 'a."b', "value": "TRUE"}, [0]),
        ({"column": "2024", "value": "5", "length": "long", "search": "BB"}, [1]),
    ],
)
def test_each_choice_narrows_the_draw(project, ids, choice, places):
    form = SelectionForm(project, QueryDict(), data=choice)
    assert form.is_valid(), form.errors
    assert select_listings(project, form.selection()) == [ids[place] for place in places]


def test_a_seed_repeats_its_sample(project, ids):
    def draw(seed):
        return tuple(select_listings(project, Selection(sample_size=2, seed=seed)))

    assert draw(1) == draw(1)
    assert len({draw(seed) for seed in range(20)}) == 3


def test_active_gold_is_left_out(project, ids):
    for pk, active in zip(ids, (True, False), strict=False):
        GoldQuestion.objects.create(project=project, listing_id=pk, spans=[], active=active)
    assert select_listings(project, Selection(include_done=True)) == ids[1:]


def test_listings_chosen_in_the_address_are_drawn_though_done(project, ids):
    done = make_batch(project).entries.first().listing_id
    assert select_listings(project, Selection()) == ids
    form = SelectionForm(project, QueryDict(f"listing={ids[0]}&listing={done}"), data={})
    assert form.is_valid()
    assert select_listings(project, form.selection()) == [ids[0], done]
    assert not SelectionForm(project, QueryDict("listing=x"), data={}).is_valid()
