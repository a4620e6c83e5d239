"""How a simulated annotator gets work and hands it in, at each stand-in."""

import json
from abc import ABC, abstractmethod
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from django.conf import settings

from annotation_platform.crowd.models import Batch
from annotation_platform.crowd.submissions import hit_listings
from annotation_platform.marketplaces.errors import Declined, TryLater
from annotation_platform.marketplaces.mturk.intake import FIELD
from annotation_platform.marketplaces.mturk.runs import hits_of
from annotation_platform.projects.models import User
from annotation_platform.workflows.rehearsal_crowd import Crowd, Person

_TIMEOUT_SECONDS = 60


class Site(ABC):
    def __init__(self, batch: Batch) -> None:
        self.batch = batch

    @property
    @abstractmethod
    def url(self) -> str:
        """Empty where no stand-in is served."""

    @abstractmethod
    def page_for(self, user: User) -> str:
        """Where a member can try the work in a browser. Empty until there is such a page."""

    @abstractmethod
    def visit(self, person: Person, crowd: Crowd, most_hits: int) -> int:
        """Returns the number of HITs that they did."""

    def _call(self, method: str, **arguments: object) -> Any:
        body, headers = json.dumps(arguments).encode(), {"Content-Type": "application/json"}
        request = Request(f"{self.url}/stand-in/{method}", body, headers)
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=_TIMEOUT_SECONDS) as reply:
                return json.load(reply)
        except HTTPError as error:
            with error:
                raise Declined(f"The stand-in refused to {method} ({error.code}).") from None
        except OSError:
            raise TryLater("The stand-in cannot be reached.") from None


class MturkSite(Site):
    @property
    def url(self) -> str:
        return str(settings.MTURK_STAND_IN_URL).rstrip("/")

    def page_for(self, user: User) -> str:
        return self.url and f"{self.url}/work?{urlencode({'workerId': f'AMEMBER{user.pk}'})}"

    def visit(self, person: Person, crowd: Crowd, most_hits: int) -> int:
        who = {"annotator_id": f"A{person.habit.upper()}{person.number}B{self.batch.pk}"}
        self._call("add", **who, **self._standing())
        available, done = set(self._call("available", **who)), 0
        on_offer = hits_of(self.batch).filter(hit__open_places__gt=0)
        for row in [row for row in on_offer if row.remote_id in available][:most_hits]:
            work = crowd.work(person, hit_listings(row.hit))
            try:
                remote_id = self._call("accept", **who, hit_id=row.remote_id)
            except Declined:  # someone in a browser was quicker
                continue
            form = {"fields": {FIELD: json.dumps(work.answers)}, "seconds": work.seconds}
            self._call("submit", **who, assignment_id=remote_id, **form)
            done += 1
        return done

    def _standing(self) -> dict[str, object]:
        """Whatever the batch asks for."""
        options = self.batch.options
        return {
            "masters": options["masters"],
            "country": options["countries"][:2] or "US",
            "number_approved": options["min_approved"] or 0,
        }


SITES: dict[str, type[Site]] = {Batch.Marketplace.MTURK: MturkSite}
