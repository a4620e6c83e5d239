"""Short ways to fill the MTurk stand-in through boto3."""

from contextlib import contextmanager

import pytest
from botocore.exceptions import ClientError

SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas"
TERMS = {
    "Title": "Mark drugs",
    "Description": "Mark each drug.",
    "Reward": "0.25",
    "AssignmentDurationInSeconds": 600,
}


def html_question(body="Hello"):
    return (
        f'<HTMLQuestion xmlns="{SCHEMAS}/2011-11-11/HTMLQuestion.xsd"><HTMLContent>'
        f"<![CDATA[<!DOCTYPE html>{body}]]></HTMLContent>"
        "<FrameHeight>0</FrameHeight></HTMLQuestion>"
    )


def external_question(url):
    return (
        f'<ExternalQuestion xmlns="{SCHEMAS}/2006-07-14/ExternalQuestion.xsd">'
        f"<ExternalURL>{url}</ExternalURL><FrameHeight>400</FrameHeight></ExternalQuestion>"
    )


def make_hit(requester, **changes):
    request = TERMS | {"LifetimeInSeconds": 3600, "Question": html_question()} | changes
    return requester.create_hit(**request)["HIT"]["HITId"]


def hand_in(turk, hit_id, annotator_id="AANN"):
    assignment_id = turk.crowd.accept(annotator_id, hit_id)
    turk.crowd.submit(annotator_id, assignment_id, {"spans": "[]"})
    return assignment_id


@contextmanager
def refused(code, match=None):
    with pytest.raises(ClientError, match=match) as caught:
        yield
    reply = caught.value.response
    assert reply.get("TurkErrorCode", reply["Error"]["Code"]).split(".")[-1] == code
