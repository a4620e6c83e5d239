"""A strict stand-in for Prolific, which our real HTTP client talks to over loopback.

with ProlificStandIn(funds="100") as prolific:  # path=FILE loads and saves its state
    prolific.faults.script("pay_bonus", Fault.LOSE_REPLY)   # the names are in `api.ROUTES`
    [study_id] = prolific.crowd.available("ann")
    place = prolific.crowd.accept("ann", study_id)   # {"id": the submission's, "url": our page}
    prolific.crowd.submit("ann", place["id"], "CODE")   # give_back() returns it
    page.goto(prolific.page_url("bob"))         # "Take part" redirects to the study's page
    prolific.researcher.move_study(study_id, "PAUSE")   # as someone would on Prolific's site
    prolific.advance(days=21)                   # time-outs, auto-approval, delayed bonuses
    prolific.books()                            # other processes: see `ProlificStandIn`
"""

from annotation_platform.marketplaces.stand_ins.prolific.account import Refused
from annotation_platform.marketplaces.stand_ins.prolific.service import ProlificStandIn

__all__ = ["ProlificStandIn", "Refused"]
