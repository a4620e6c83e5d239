"""What each answer made of each candidate in its document."""

import numpy as np

from annotation_platform.spans.aggregation.sequence.candidates import Candidates
from annotation_platform.spans.aggregation.sequence.estimates import Flags, runs, sums
from annotation_platform.spans.aggregation.sequence.marks import Answers
from annotation_platform.spans.aggregation.sequence.words import Words

_CREDIT_FOR_A_PART = 0.3  # a mark inside a long span is more right than its share of it


class Touches:
    """One row for each mark and each candidate that it overlaps."""

    def __init__(self, readings: "Readings", answers: Answers, candidates: Candidates) -> None:
        marks = answers.marks
        self.reading, self.mark = runs(readings.first_mark, readings.pieces)
        self.candidate = readings.candidate[self.reading]
        self.mark_length = (marks.end - marks.start)[self.mark]
        start = np.maximum(marks.start[self.mark], candidates.start[self.candidate])
        self.shared = np.minimum(marks.end[self.mark], candidates.end[self.candidate]) - start
        overlap = self.shared / (self.mark_length + candidates.length[self.candidate] - self.shared)
        is_part = self.shared == self.mark_length
        self.likeness = overlap + _CREDIT_FOR_A_PART * (1 - overlap) * is_part


class Readings:
    """One row for each candidate and each answer to its document."""

    def __init__(self, words: Words, answers: Answers, candidates: Candidates) -> None:
        marks, width = answers.marks, int(words.end[-1])
        first_answer = np.cumsum(answers.count) - answers.count
        self.candidate, self.answer = runs(
            first_answer[candidates.document], answers.count[candidates.document]
        )
        self.annotator = answers.annotator[self.answer]
        # Giving each answer a row of its own puts all marks in one order.
        start = self.answer * width + candidates.start[self.candidate]
        end = self.answer * width + candidates.end[self.candidate]
        self.first_mark = np.searchsorted(marks.owner * width + marks.end, start, "right")
        self.pieces = np.searchsorted(marks.owner * width + marks.start, end) - self.first_mark
        self.touches = touches = Touches(self, answers, candidates)
        shared = sums(touches.reading, touches.shared, len(self))
        marked = sums(touches.reading, touches.mark_length, len(self))
        self.cover = shared / candidates.length[self.candidate]  # the share of it that is marked
        self.inside = shared / np.maximum(marked, 1)  # the share of those marks that is in it
        self.is_exact = (self.pieces == 1) & (self.cover == 1) & (self.inside == 1)
        self.is_repeat = self._repeats(words, answers, candidates)

    def __len__(self) -> int:
        return len(self.candidate)

    def _repeats(self, words: Words, answers: Answers, candidates: Candidates) -> Flags:
        """Whether the answer has marked the last word before. Many mark a name only once."""
        marks, word = answers.marks, words.word[candidates.last]
        marked = marks.owner * len(words) + word[candidates.of_mark]
        if not len(marked):
            return np.zeros(len(self), bool)
        keys, earliest = np.unique(marked, return_index=True)
        wanted = self.answer * len(words) + word[self.candidate]
        place = np.searchsorted(keys[:-1], wanted)
        return np.asarray((keys[place] == wanted) & (earliest[place] < self.first_mark))
