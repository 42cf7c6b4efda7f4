"""What a team's server does for one tenant. It knows nothing of HTTP."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import IO, Any

from pydantic import TypeAdapter, ValidationError, validate_call

from memstudio.core.features.audit.erasure.api import erase
from memstudio.core.features.audit.erasure.model import Erasure
from memstudio.core.features.team import reads
from memstudio.core.features.team.access_log import expire_reads, reads_for
from memstudio.core.features.team.admission import Admission, admit
from memstudio.core.features.team.members import Members, open_roster
from memstudio.core.features.team.soundness import forged
from memstudio.core.model.actors import is_person
from memstudio.core.model.errors import (
    BusyError,
    InputError,
    MemstudioError,
    NotFoundError,
    RefusedError,
)
from memstudio.core.model.log_pages import LogPage, Place
from memstudio.core.model.progress import silent
from memstudio.core.model.team import BY_TOKEN, Member, Role, tenant_id_in, unknown_token
from memstudio.core.store.commit import Commit
from memstudio.core.store.edit import Edit
from memstudio.core.store.store import Store
from memstudio.core.store.team import wire
from memstudio.core.store.team.following import read_following
from memstudio.core.store.team.pages import EVENTS_IN_A_PAGE, Page
from memstudio.core.store.team.roster import Roster, Tenant
from memstudio.core.store.team.shared_reads import follow_reads
from memstudio.core.store.team.withholding import Withheld
from memstudio.core.store.view import View

PROTOCOL = wire.PROTOCOL
_LONGEST_TURN = 120.0
_TURN_PATIENCE = 45.0
_BETWEEN_LOOKS = 0.02
_REQUEST = re.compile(r"[0-9a-f]{16}")
_ANY = TypeAdapter[Any](Any)


class TeamService:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._opened: tuple[object, Roster, Tenant] | None = None
        self._rosters = ExitStack()
        self.last_known_name = ""
        """The tenant's, for the log, which must not wait for the database."""
        self._withheld: dict[tuple[str, ...], tuple[str, Withheld]] = {}

    @property
    def tenant(self) -> Tenant:
        return self._open()[2]

    @property
    def roster(self) -> Roster:
        return self._open()[1]

    def start(self, url: str) -> None:
        self.roster.set_url(url)
        self._store.announce()

    def authenticate(self, token: str) -> Member:
        if tenant_id_in(token) != self.tenant.id:
            raise unknown_token()
        return self.roster.holder_of(token)

    def catch_up(self) -> None:
        """With what the tenant's other servers have written."""
        if follower := self._store.follower:
            follower.catch_up()

    def keep_access_log(self, *, expiring: bool) -> None:
        follow_reads(self._store)
        if expiring:
            expire_reads(self._store)

    def head(self) -> int:
        """It costs no lease, so it can be polled."""
        return self._store.last_announced() or 0

    def wait_for_turn(self, name: str, seconds: float = 0) -> None:
        """Waits while another has the turn to write. With `seconds`, it then takes the turn."""
        deadline = time.monotonic() + _TURN_PATIENCE
        while not (
            self.roster.take_turn(name, seconds) if seconds else self.roster.whose_turn() in (None, name)
        ):
            if time.monotonic() > deadline:
                raise BusyError("The team is busy with a long change. Nothing was saved; try again.")
            time.sleep(_BETWEEN_LOOKS)

    def answer(self, member: Member, route: str, message: bytes, answer: IO[bytes]) -> None:
        store = self._store_of(member)
        # Or `team init` could leave the change behind in the old roster.
        with store.together() if route in ("add", "change", "remove") else nullcontext():
            self._call(store, member, route, message, answer)

    def _store_of(self, member: Member) -> Store:
        if not is_person(member.name):
            raise RefusedError("An agent's token is for the address that ends in /mcp.", "role")
        return self._store.acting_as(member.name, BY_TOKEN)

    def _call(self, store: Store, member: Member, route: str, message: bytes, answer: IO[bytes]) -> None:
        members = Members(store, self.roster)
        calls: dict[str, tuple[Role | None, str, Callable[..., Any]]] = {
            "history": (None, "", partial(self._history, member, answer)),
            "reads": (None, "", partial(self._reads, member)),
            "end_turn": (None, "", lambda: self.roster.end_turn(member.name)),
            "erase": ("admin", "Erasing", partial(self._erase, store)),
            "add": ("admin", "Adding a member", members.add),
            "change": ("admin", "Changing a member", members.change),
            "remove": ("admin", "Removing a member", members.remove),
            "list": ("auditor", "Listing the members", members.list),
            "log": ("auditor", "Reading the team's log", members.log),
        }
        if route not in calls:
            raise NotFoundError("This server has no such call. It may be older than your memstudio.")
        role, doing, call = calls[route]
        if role:
            member.require([role], doing)
        try:
            result = validate_call(call)(**wire.unpack(message)[0])
        except ValidationError:
            raise InputError("The message is malformed: its arguments do not fit the call.") from None
        if route != "history":
            answer.write(_ANY.dump_json(result))

    def close(self) -> None:
        self._rosters.close()

    def _open(self) -> tuple[object, Roster, Tenant]:
        """Anew once `team init` has moved the record, so that a running server goes on in the database."""
        following = read_following(self._store.path)
        if self._opened is None or self._opened[0] != following:
            roster = open_roster(self._store)
            if (tenant := roster.tenant()) is None:
                roster.close()
                raise unknown_token()
            self._rosters.callback(roster.close)  # the old one may be in use by another thread
            self._opened, self.last_known_name = (following, roster, tenant), tenant.name
        return self._opened

    def _history(self, member: Member, answer: IO[bytes], since: int, content: int, turn: float) -> None:
        if not 0 <= since < 2**53:
            raise InputError("The message is malformed: there is no such event.")
        # A turn keeps everyone else from writing, so it is not for those who only read.
        if turn > 0 and (member.may("reviewer") or member.may("maintainer")):
            self.wait_for_turn(member.name, min(turn, _LONGEST_TURN))
        self.catch_up()
        with self._store.together():
            self._page(member, since, content, lazily=True).write(answer)

    def _page(self, member: Member, since: int, content: int, *, lazily: bool = False) -> Page:
        with self._store.read() as view:
            withheld = self._withheld_from(view, member)
            page = reads.page_after(view, since, withheld, lazily=lazily)
        digest = withheld.digest_up_to(content) if withheld else ""
        return replace(page, member=member, tenant=self.tenant.name, withheld=digest)

    def _reads(self, member: Member, place: Place, as_auditor: bool) -> LogPage[int]:
        if as_auditor:
            member.require(["auditor"], "Reading the access log")
        return reads_for(self._store, member, place, partial(self._withheld_from, member=member))

    def _withheld_from(self, view: View, member: Member) -> Withheld | None:
        if not member.compartments:
            return None
        who, head = (member.name, *member.compartments), view.head.hash
        if self._withheld.get(who, ("",))[0] != head:
            self._withheld[who] = head, reads.withheld(view, member)
        return self._withheld[who][1]

    def message_file(self) -> AbstractContextManager[IO[bytes]]:
        return wire.message_file(self._store.path)

    def submit(self, member: Member, message: IO[bytes], send: Callable[[bytes], object]) -> bytes:
        """`send` gets the answer's page. If that is before the commit, the copy inserts it meanwhile."""
        store = self._store_of(member)
        header, edit = wire.read_edit(message)
        if not _REQUEST.fullmatch(request := wire.field(header, "request", str)):
            raise InputError("The message is malformed: its request is not 16 hexadecimal digits.")
        if (
            header.keys() - {"kind", "detail", "target", "head", "content", "request"}
            or "known_by" in edit.detail
        ):
            raise forged("the server itself says who made an event, and when")
        content, earlier, is_sent = wire.field(header, "content", int), None, False
        admission = Admission(edit)

        def plan(view: View) -> Edit:
            nonlocal earlier, admission
            if earlier := reads.event_of_request(view, request, edit.base):
                return view.draft().finish(edit.kind)
            admission = admit(view, edit, member, self._withheld_from(view, member))
            return replace(admission.edit, detail=admission.edit.detail | {"request": request})

        def foretell(commit: Commit, refusal: RefusedError | None) -> None:
            nonlocal is_sent
            # What to withhold from a limited member is known only once the event is saved.
            if not (refusal or member.compartments) and commit.tip.seq - edit.base <= EVENTS_IN_A_PAGE:
                send(wire.as_part(self._page(member, edit.base, content).followed_by(commit.rows).packed()))
                is_sent = True
            admission.finish()

        with self._first_in_turn(member.name):
            event = store.write(plan, foretell)
            if not is_sent:
                page = self._page(member, edit.base, content)
                send(wire.as_part(replace(page, saved=event.seq if event else earlier or 0).packed()))
        return wire.SAVED

    @contextmanager
    def _first_in_turn(self, name: str) -> Iterator[None]:
        """Ahead of the agents, but behind a member who has a turn. It ends the member's own turn."""
        with ExitStack() as held:
            held.enter_context(self._store.first())
            if (has_turn := self.roster.whose_turn()) not in (None, name):
                held.close()
                self.wait_for_turn(name)
                held.enter_context(self._store.first())
            try:
                yield
            finally:
                if has_turn == name:
                    with suppress(MemstudioError):  # it also runs out by itself, and the edit may be saved
                        self.roster.end_turn(name)

    def _erase(
        self, store: Store, claim: str, texts: list[str], keep_copies: bool, delete_backups: bool, reason: str
    ) -> Erasure:
        self.catch_up()  # another erasure could not be followed under this one's lock on the indexes
        return erase(store, claim, texts, keep_copies, delete_backups, reason, False, silent)
