"""Keeps the building of search indexes off the database thread, where writes would wait for it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from memstudio.core.model.errors import CancelledError
from memstudio.ui.studio import Studio
from memstudio.ui.tasks import Job
from memstudio.ui.work import in_own_workspace
from memstudio.ui.work import search as search_work

_TITLE = "Preparing search"


class Indexing(QObject):
    """One for each studio: get it from `indexing_of`."""

    changed = Signal()
    """A job has begun or ended."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self._studio = studio
        self.words: Job | None = None
        self.meanings: Job | None = None
        self.words_error: Exception | None = None
        self.meanings_error: Exception | None = None
        self._is_in_memory = self._is_abandoned = False
        studio.travelled.connect(self._abandon_memory)
        studio.viewer_changed.connect(self._abandon_memory)

    def notice_backlog(self) -> None:
        """Builds the text index unasked, unless the last try was stopped or the result would not be kept."""
        if self.words_error is None and self._studio.seen_lookups.keeps_indexes:
            self.build_words()

    def build_words(self) -> None:
        if self.words:
            return
        studio = self._studio
        self.words_error, self._is_in_memory = None, not studio.seen_lookups.keeps_indexes
        if self._is_in_memory:  # so a child process could not hand it over
            work = studio.seen_lookups.prepare_search
            self.words = studio.tasks.run_job(self, _TITLE, work, self._end_words, self._end_words)
        else:
            self.words = self._start(_TITLE, search_work.index_words, self._end_words)
        self.changed.emit()

    def build_meanings(self, *, download: bool) -> None:
        """It goes on from where the last one stopped."""
        if not self.meanings:
            work = search_work.download_and_index_meanings if download else search_work.index_meanings
            self.meanings_error = None
            self.meanings = self._start("Preparing search by meaning", work, self._end_meanings)
            self.changed.emit()

    def _start(self, title: str, work: Callable[..., None], end: Callable[[Exception | None], None]) -> Job:
        present = self._studio.present
        in_child = partial(in_own_workspace, present.path, present.user, work)
        return self._studio.tasks.run_process(self, title, in_child, (), end, end)

    def _end_words(self, error: Exception | None) -> None:
        self.words, self.words_error = None, None if self._is_abandoned else error
        self._is_abandoned = False
        self.changed.emit()

    def _end_meanings(self, error: Exception | None) -> None:
        self.meanings, self.meanings_error = None, None if isinstance(error, CancelledError) else error
        self.changed.emit()

    def _abandon_memory(self) -> None:
        """An index in memory serves one moment and one viewer."""
        if self.words and self._is_in_memory:
            self._is_abandoned = True
            self.words.cancel()


def indexing_of(studio: Studio) -> Indexing:
    return studio.findChild(Indexing) or Indexing(studio)
