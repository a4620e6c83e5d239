from unittest.mock import ANY

from annotation_platform.crowd.gold.questions import create_gold
from tests.builders import make_batch, make_listings, work


def test_a_revision_from_draft_to_collecting_again(api, project, lead):
    api.expect(409, "GET", "guidelines/revision/")
    batch = make_batch(project)
    work(batch, marking=["LSD"])
    create_gold(make_listings(project, ["Socks"])[0], lead, spans=[])
    api.expect(204, "DELETE", f"labels/{project.labels.get(name='Drug').pk}/")
    api.expect(200, "PATCH", "guidelines/draft/", {"short_text": "Mark doses."})
    version = api.create("guidelines/", {"reason": "Doses alone"})
    changes = api.get(f"guidelines/{version['id']}/changes/")
    assert changes[1] == {"part": "Short text", "runs": [{"kind": "added", "text": "Mark doses."}]}
    api.expect(404, "GET", f"guidelines/{version['id']}/changes/?since=7")

    url = "guidelines/revision/map-labels/"
    for bad in ({"Drug": "Price"}, {"Drug": []}, {"\0": None}, {"\ud800": None}):
        api.expect(400, "POST", url, {"label_map": bad})
    steps = api.post(url, {"label_map": {"Drug": None}})
    assert steps == {
        "fingerprint": ANY,
        "version": 2,
        "old_labels": ["Drug"],
        "label_map": {"Drug": None},
        "unchecked_gold": 1,
    }
    found = api.get("guidelines/revision/listings/?label=Drug")
    assert found == {"listing_ids": [batch.entries.last().listing_id]}
