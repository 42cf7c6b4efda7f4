"""Reads that may take seconds. Each runs on a thread of its own, and only the latest is answered."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from memstudio.core.model.progress import Progress
from memstudio.ui.indexing import indexing_of
from memstudio.ui.studio import Studio
from memstudio.ui.tasks import Job
from memstudio.ui.work import LARGE_CLAIMS


@dataclass(frozen=True)
class Question:
    title: str
    work: Callable[[Progress], Any]
    on_done: Callable[[Any], object]
    on_error: Callable[[Exception], object]
    needs_index: bool = False


class Asking(QObject):
    """One thread at a time, however fast the questions come."""

    waiting = Signal()
    """The question has to wait for the text index."""

    def __init__(self, studio: Studio, parent: QObject) -> None:
        super().__init__(parent)
        self._studio, self._indexing = studio, indexing_of(studio)
        self._question: Question | None = None
        self._job: Job | None = None
        self._awaits_index = False
        self._indexing.changed.connect(self._follow_index)

    @property
    def is_busy(self) -> bool:
        return self._question is not None

    def ask(self, question: Question) -> None:
        self.drop()
        self._question = question
        self._prepare()

    def drop(self) -> None:
        self._question, self._awaits_index = None, False
        self._studio.tasks.drop(self, "prepare")
        if self._job:
            self._job.cancel()

    def _prepare(self) -> None:
        """By way of the database thread, so that the answer includes the writes that are queued."""
        question, lookups = self._question, self._studio.seen_lookups
        if question is None or self._job:
            return
        if question.needs_index and self._indexing.words:
            self._start(question, False)
            return
        self._studio.tasks.read(
            self,
            lambda: not question.needs_index or lookups.catch_up_search(LARGE_CLAIMS),
            partial(self._start, question),
            partial(self._answer, question, question.on_error),
            channel="prepare",
        )

    def _start(self, question: Question, is_ready: bool) -> None:
        if is_ready:
            done, failed = (
                partial(self._answer, question, to) for to in (question.on_done, question.on_error)
            )
            self._job = self._studio.tasks.run_job(self, question.title, question.work, done, failed)
        else:
            self._indexing.build_words()
            self._awaits_index = True
            self.waiting.emit()

    def _answer(self, question: Question, deliver: Callable[[Any], object], outcome: object) -> None:
        self._job = None
        if question is self._question:
            self._question = None
            deliver(outcome)
        else:
            self._prepare()

    def _follow_index(self) -> None:
        if self._question and self._awaits_index and not self._indexing.words:
            self._awaits_index = False
            if error := self._indexing.words_error:
                self._answer(self._question, self._question.on_error, error)
            else:
                self._prepare()
