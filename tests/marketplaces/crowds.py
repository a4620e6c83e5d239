"""One way to be an annotator, and to read the books, at each marketplace."""

from contextlib import suppress

from annotation_platform.crowd.work.admission import NoWork
from annotation_platform.crowd.work.leases import claim_hit
from annotation_platform.workflows.submitting import take_submission
from tests.builders import answers_marking, make_annotator
from tests.marketplaces.mturk.steps import fields_for
from tests.marketplaces.prolific.steps import Participant


class AtOwnLink:
    mode, stand_in = "live", None

    def start(self, batch, name):
        """Take a HIT. Returns the function that finishes it, or None where there is no work."""
        with suppress(NoWork):
            held = claim_hit(batch, make_annotator(batch.project, name))
            return lambda: take_submission(held, answers_marking(held, "MDMA"))
        return None


class AtMturk:
    mode = "rehearsal"
    calls = ("CreateHITWithHITType", "ApproveAssignment", "SendBonus")
    rejecting = "RejectAssignment"

    def __init__(self, stand_in):
        self.stand_in = stand_in

    def start(self, batch, name):
        crowd = self.stand_in.crowd
        for hit_id in crowd.available(name):
            held = crowd.accept(name, hit_id)
            fields = fields_for(self.stand_in, hit_id)
            return lambda: crowd.submit(name, held, fields)
        return None


class AtProlific:
    mode = "rehearsal"
    calls = ("create_study", "transition_submission", "pay_bonus")
    rejecting = "transition_submission"

    def __init__(self, stand_in):
        self.stand_in = stand_in

    def start(self, batch, name):
        if not self.stand_in.crowd.available(name):
            return None
        person = Participant(self.stand_in, name)
        person.arrive()
        return lambda: person.complete(person.answer().rpartition("cc=")[2])
