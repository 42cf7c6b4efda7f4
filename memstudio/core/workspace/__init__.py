"""The one door to the core: every front end holds a `Workspace` and nothing deeper."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Self

from memstudio.core.folders import default_workspace
from memstudio.core.formats import kglite
from memstudio.core.model.actors import DEFAULT_AGENT, is_agent, parse_actor
from memstudio.core.model.errors import InputError
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.results import Change, ImportReport, Status
from memstudio.core.model.settings import limits_from
from memstudio.core.model.validation import Validation
from memstudio.core.ops.arrivals import Terms
from memstudio.core.ops.undoing import reverse
from memstudio.core.store import counting
from memstudio.core.store.store import Store
from memstudio.core.workspace.audit import Audit
from memstudio.core.workspace.claims import Claims, Entities, Relations
from memstudio.core.workspace.exporting import Export
from memstudio.core.workspace.importing import import_files
from memstudio.core.workspace.review import Review
from memstudio.core.workspace.settings import Settings, default_user
from memstudio.core.workspace.writing import apply

AnyPath = str | PathLike[str]


class Workspace:
    """One workspace file, used by one person. The first write creates it.

    Any number of threads and processes may use the same file at once. `path` defaults to
    `MEMSTUDIO_WORKSPACE`, else to a file in the user's data folder; `user` to the setting, else the login.
    """

    def __init__(self, path: AnyPath | None = None, *, user: str | None = None) -> None:
        actor = parse_actor(default_user() if user is None else user, "user")
        if is_agent(actor):
            raise InputError(f"A workspace is opened by a person, and {actor} names an agent.")
        self._store = Store(Path(path or default_workspace()).expanduser().resolve(), actor)
        self.review = Review(self._store)
        self.claims = Claims(self._store)
        self.entities = Entities(self._store)
        self.relations = Relations(self._store)
        self.export = Export(self._store)
        self.settings = Settings(self._store)
        self.audit = Audit(self._store)

    @property
    def path(self) -> Path:
        return self._store.path

    @property
    def user(self) -> str:
        """The `user:NAME` under which changes are recorded."""
        return self._store.actor

    def status(self) -> Status:
        with self._store.read() as view:
            return counting.status(view)

    def import_files(
        self,
        paths: AnyPath | Sequence[AnyPath],
        *,
        author: str = DEFAULT_AGENT,
        approve: bool = False,
        keep_approvals: bool = False,
        strict: bool = False,
        dry_run: bool = False,
        progress: Progress = silent,
    ) -> ImportReport:
        """Imports memory files and KG-Lite datasets as one event. Their claims start unreviewed.

        `author` is for records that name none. `approve` vouches for the files, and `keep_approvals`
        accepts the states that they record. What cannot be read is reported while the rest is
        imported; `strict` refuses the lot instead.
        """
        several = [Path(paths)] if isinstance(paths, str | PathLike) else [Path(path) for path in paths]
        terms = Terms(parse_actor(author, "agent"), approve, keep_approvals)
        return import_files(self._store, several, terms, strict=strict, dry_run=dry_run, progress=progress)

    def validate(self, path: AnyPath, *, strict: bool = False, progress: Progress = silent) -> Validation:
        """Checks an envelope, a dataset or a folder of datasets, within this workspace's limits."""
        return kglite.validate(
            Path(path), strict=strict, limits=limits_from(self.settings.all()), progress=progress
        )

    def undo(self) -> Change:
        """Takes back this person's last change. Raises `ConflictError` if someone has built on it."""
        change = apply(self._store, lambda view: reverse(view, "undo"))
        return change if change.seq else Change(0, "Nothing to undo")

    def redo(self) -> Change:
        change = apply(self._store, lambda view: reverse(view, "redo"))
        return change if change.seq else Change(0, "Nothing to redo")

    def rebuild(self) -> int:
        """Makes the current state anew from the history, and counts its records."""
        return self._store.rebuild()

    def close(self) -> None:
        """Lets go of the file now, rather than after a second of idleness. Later calls open it again."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
