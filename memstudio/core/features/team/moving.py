"""Moving a team's record to PostgreSQL, and making a server's copies of the tenants there."""

from contextlib import closing, suppress
from pathlib import Path

import pyarrow as pa

from memstudio.core.features.team import reads
from memstudio.core.features.team.members import open_roster
from memstudio.core.features.team.model import MovedTeam
from memstudio.core.model.errors import MemstudioError, NotFoundError, RefusedError
from memstudio.core.model.log_pages import Place
from memstudio.core.model.progress import Progress
from memstudio.core.model.strings import quoted, require_words
from memstudio.core.model.team import unknown_token
from memstudio.core.store import database
from memstudio.core.store.store import Store
from memstudio.core.store.team import log_copies, postgres
from memstudio.core.store.team.following import Following, read_following, write_following
from memstudio.core.store.team.postgres_reads import PostgresReads
from memstudio.core.store.team.roster import Roster, Tenant
from memstudio.core.store.team.shared_reads import page_of_file
from memstudio.core.store.verification import verify
from memstudio.core.store.view import View


def move_to_database(store: Store, url: str, name: str, progress: Progress) -> MovedTeam:
    """It can be repeated after a failure. The file stays, as a copy that follows the database."""
    name = require_words(name, "A tenant's name").strip()
    postgres.migrate(url, create=True)
    if following := read_following(store.path):
        if following.member or postgres.find_tenant(url, name) != following.tenant_id:
            raise RefusedError(f"{store.path} is already a copy of the team {following.tenant}.", "exists")
        with store.read() as view:
            return MovedTeam(name, view.head)
    store.create()
    if faults := verify(store, None, progress).faults:
        raise RefusedError(f"The history does not hold, so it was not moved. {faults[0]}", "broken_history")
    with closing(open_roster(store)) as roster, store.read() as view:
        tenant = roster.tenant()
        assert tenant
        if postgres.find_tenant(url, name) not in (None, tenant.id):
            raise RefusedError(f"That database has another tenant named {quoted(name)}.", "exists")
        with closing(postgres.PostgresHistory(url, tenant.id)) as history, history.writing():
            moved, log = Roster(history.database), PostgresReads(history.database)
            if there := moved.tenant():
                if there.name != name or not history.continues(view.head):
                    raise RefusedError(
                        f"This team is in that database already, as {quoted(there.name)}, and this file is "
                        "not the one that it follows on from.",
                        "exists",
                    )
                place = Place(log_copies.page_after(store.path, Place()).log, log.newest())
            else:
                moved.create_tenant(Tenant(tenant.id, name, tenant.url))
                roster.copy_to(moved)
                seq = 0
                while seq < view.seq:
                    progress("Moving the history", seq, view.seq)
                    page = reads.page_after(view, seq, lazily=True)
                    for table, rows in page.tables.items():
                        for piece in pa.RecordBatchReader.from_stream(rows):
                            history.add({table: pa.table(piece)})
                    seq += len(page.events)
                place = Place()
            place = _move_reads(view, log, place)
            history.commit()
            write_following(store.path, Following(url, tenant.id, name))
            with suppress(MemstudioError):  # the team has moved, whatever becomes of these
                _move_reads(view, log, place)  # those of the last moment, since agents read without the lease
        head = view.head
    database.team_file_of(store.path).unlink()
    return MovedTeam(name, head)


def _move_reads(view: View, log: PostgresReads, place: Place) -> Place:
    while True:
        page = page_of_file(view, place)
        log.take_over(page)
        place = page.end
        if page.is_last:
            return place


class TeamDatabase:
    """The tenants of one PostgreSQL database. The copy of each is a file in `folder`, and expendable."""

    def __init__(self, url: str, folder: Path) -> None:
        postgres.migrate(url, create=False)
        self._url, self._folder = url, folder
        self._probe = postgres.Database(url)

    def require_reachable(self) -> None:
        self._probe.ping()

    def close(self) -> None:
        self._probe.close()

    def copy_of(self, tenant_id: str) -> Path:
        with closing(Roster(postgres.Database(self._url, tenant_id))) as roster:
            if (tenant := roster.tenant()) is None:
                raise unknown_token()
        path = self._folder / f"{tenant_id}.memdb"
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(Store(path, "the server")) as store:
            store.create()
            with store.together():
                write_following(path, Following(self._url, tenant_id, tenant.name))
        return path


def copy_of_tenant(url: str, name: str, folder: Path) -> Path:
    with closing(TeamDatabase(url, folder)) as tenants:
        if (tenant_id := postgres.find_tenant(url, name)) is None:
            raise NotFoundError(
                f"That database has no tenant {quoted(name)}. `memstudio team init` makes one."
            )
        return tenants.copy_of(tenant_id)
