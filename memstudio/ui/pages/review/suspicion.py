"""Keeps the suspicion of the waiting claims up to date, away from the thread that saves decisions."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from memstudio.core.model.errors import CancelledError
from memstudio.core.model.records import Claim
from memstudio.ui.pages.review.feed import Feed
from memstudio.ui.pages.review.repeated_job import RepeatedJob
from memstudio.ui.studio import Studio
from memstudio.ui.work.review import CARDS_SCORED, Suspects, find_suspects

_PAUSE = 1500
"""Milliseconds after a change before the model is fitted again."""
_CARDS_BEHIND = 20


class Suspicion(QObject):
    """Until a refit ends, the scores of the last one show."""

    changed = Signal()

    def __init__(self, studio: Studio, feed: Feed, view: QWidget) -> None:
        super().__init__(view)
        self._feed = feed
        self._suspects: Suspects | None = None
        self._is_order_due = self._is_ordering = False
        self._refit = RepeatedJob(studio, view, "Ranking by suspicion", self._work)
        self._refit.found.connect(self._adopt)
        self._refit.failed.connect(self._fail)

    def of(self, claim: Claim) -> tuple[float, list[str]] | None:
        """Its score and top reasons. None unless it was waiting at the last refit."""
        suspects = self._suspects
        if suspects is None or claim.approval != "unreviewed":
            return None
        if claim.id not in suspects.keys:
            if self._feed.queue.key not in suspects.scored and self._refit.is_idle:
                self._refit.ask()
            return None
        key = suspects.keys[claim.id]
        return float(suspects.ranking.scores_of([key])[0]), suspects.ranking.reasons_of(key)

    def refresh(self, from_elsewhere: bool) -> None:
        self._is_order_due = True
        if self._feed.awaits_ranking:
            self._refit.ask()
        elif from_elsewhere:
            self._refit.ask(_PAUSE)
        else:
            if self._is_ordering:  # It reads the whole queue, and would hold up the next decisions.
                self._refit.abandon()
            self._refit.postpone(_PAUSE)

    def resume(self) -> None:
        self._refit.resume()

    def follow_filter(self) -> None:
        if self._feed.awaits_ranking:
            self._refit.abandon()
            self._refit.ask()

    def forget(self) -> None:
        self._suspects = None
        self._refit.abandon()

    def _work(self) -> Callable[..., Suspects]:
        feed, start = self._feed, max(self._feed.queue.position - _CARDS_BEHIND, 0)
        self._is_ordering = feed.awaits_ranking or (feed.order == "suspicion" and self._is_order_due)
        self._is_order_due = False
        nearby = feed.queue.keys[start : start + CARDS_SCORED].tolist()
        return partial(find_suspects, nearby, feed.where if self._is_ordering else None)

    def _adopt(self, suspects: Suspects) -> None:
        self._suspects = suspects
        if suspects.cards is not None:
            self._feed.rank(suspects.cards)
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        if self._feed.awaits_ranking:
            self._feed.do_without_ranking()
            self._feed.failed.emit(error)
        elif not isinstance(error, CancelledError):
            self._feed.failed.emit(error)
