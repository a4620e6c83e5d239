"""What a draft is expected to cost, and the most that it will be allowed to."""

from dataclasses import dataclass
from decimal import Decimal
from math import ceil, sqrt

from annotation_platform.crowd.gold.supply import usable_gold
from annotation_platform.crowd.models import Batch
from annotation_platform.crowd.money.fees import Cost
from annotation_platform.marketplaces.interface import Turnout
from annotation_platform.marketplaces.registry import marketplace_of

# A crowd grows more slowly than its work, since those who stay do many HITs. docs/money.md has
# the real crowds that this factor comes from.
_PEOPLE_PER_ROOT_OF_ASSIGNMENTS = 3


@dataclass(frozen=True)
class Estimate:
    reward: Decimal
    fee: Decimal
    work: int
    """Assignments that give each listing its answers."""
    most_work: int
    """With adaptive overlap at its most, short HITs, and as much redone as pauses the batch."""
    quiz_assignments: int
    """For each newcomer."""
    quiz: Cost
    """For each newcomer."""
    quiz_takers: int
    most_quiz_takers: int
    most_short_hits: int

    @property
    def assignments(self) -> int:
        return self.work + self.expected_quiz_assignments

    @property
    def expected_quiz_assignments(self) -> int:
        return self.quiz_takers * self.quiz_assignments

    @property
    def most_assignments(self) -> int:
        return self.most_work + self.most_quiz_takers * self.quiz_assignments

    @property
    def expected(self) -> Cost:
        return self._cost(self.work, self.quiz_takers)

    @property
    def worst_case(self) -> Cost:
        """The most that the batch can cost. Publishing makes this total its spending limit."""
        return self._cost(self.most_work, self.most_quiz_takers)

    @property
    def expected_quizzes(self) -> Cost:
        return self._cost(0, self.quiz_takers)

    def _cost(self, work: int, quiz_takers: int) -> Cost:
        rewards = self.reward * work + self.quiz.rewards * quiz_takers
        return Cost(rewards, self.fee * work + self.quiz.fees * quiz_takers)


def estimate(batch: Batch) -> Estimate:
    marketplace = marketplace_of(batch)
    fee = batch.fee if batch.published_at else marketplace.reward_fee()
    work = marketplace.hits() * batch.answers_wanted
    # Further answers are asked for one listing at a time, so each can need a HIT of its own.
    further_answers = (batch.max_answers or batch.answers_wanted) - batch.answers_wanted
    redone = ceil(round(work * batch.max_redone_share, 6))
    most_work = work + batch.entries.count() * further_answers + redone
    quiz_hits = ceil(min(batch.quiz_questions, usable_gold(batch).count()) / batch.listings_per_hit)
    quiz, people = Cost(batch.reward * quiz_hits, fee * quiz_hits), _expected_people(batch, work)
    # A person's last HIT can be short, or left unfinished.
    usual = Turnout(people, 2 * people, quiz, most_short_hits=min(people, work))
    people, most_people, quiz, short = marketplace.turnout(usual)
    most_work += short
    takers, most_takers = (people, most_people) if quiz_hits else (0, 0)
    return Estimate(batch.reward, fee, work, most_work, quiz_hits, quiz, takers, most_takers, short)


def _expected_people(batch: Batch, assignments: int) -> int:
    """How many people will try the batch, and never fewer than its rules need."""
    usual = min(ceil(_PEOPLE_PER_ROOT_OF_ASSIGNMENTS * sqrt(assignments)), assignments)
    at_their_limit = ceil(assignments / (batch.max_hits_per_annotator or max(assignments, 1)))
    return max(usual, at_their_limit, batch.max_answers or batch.answers_wanted)
