"""A strict stand-in for Mechanical Turk, which the real boto3 talks to over loopback.

with MTurkStandIn(funds="100") as turk:         # path=FILE loads and saves its state
    client = turk.client()                      # or your own, with endpoint_url=turk.url
    turk.faults.script("SendBonus", Fault.LOSE_REPLY)   # see stand_ins.faults
    turk.crowd.add("AANN", masters=True)        # any other id is an ordinary US annotator
    [hit_id, *_] = turk.crowd.available("AANN")
    assignment_id = turk.crowd.accept("AANN", hit_id)   # give_back() returns it
    turk.crowd.submit("AANN", assignment_id, {"spans": "[]"})   # or raw="<anything"
    page.goto(turk.page_url("ABOB", hit_id))    # preview, "Accept", then <iframe id=question>
    turk.advance(days=3)                        # deadlines, expiry, auto-approval, tokens
    turk.books()                                # other processes: see `MTurkStandIn`
"""

from annotation_platform.marketplaces.stand_ins.mturk.account import Refused
from annotation_platform.marketplaces.stand_ins.mturk.service import MTurkStandIn

__all__ = ["MTurkStandIn", "Refused"]
