"""The window on a team's copy, with a real server on loopback."""

import socket
import subprocess
import sys
import threading
from contextlib import closing

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from memstudio import ClaimFilter, Workspace
from memstudio.core.features.team.members import open_roster
from memstudio.core.folders import data_folder
from memstudio.core.model.errors import RoleError
from memstudio.core.model.team import Member, OfflineError
from memstudio.core.store.team import client
from memstudio.ui import app
from memstudio.ui.pages.audit.timeline.events import byline
from memstudio.ui.pages.datasets.exporting.profile_bar import ProfileBar
from memstudio.ui.pages.datasets.snapshots.view import ScheduleForm
from memstudio.ui.pages.team import dialogs
from memstudio.ui.rights import RIGHT_OF, Rights
from memstudio.ui.shell.page_stack import PAGES
from memstudio.ui.team import following, standing
from memstudio.ui.team.join_dialog import JoinDialog
from tests.teams import waiting
from tests.ui.driving import drop, press, settle, shown
from tests.ui.reviewer import Reviewer, no_pauses  # noqa: F401
from tests.ui.test_random_input import ROUNDS, SEED, Monkey, demo  # noqa: F401

PATIENCE = 30_000
pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(following, "_WAIT", 0.2)
    monkeypatch.setattr(standing, "_PAUSE_MS", 100)
    monkeypatch.setattr(following, "_LONGEST_REST", 0.2)


class Desk:
    """One person's window."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    @property
    def view(self):
        return self.window.workspace_view

    @property
    def context(self):
        return self.view.context

    def wait(self, holds):
        self.qtbot.waitUntil(lambda: bool(self.view and holds()), timeout=PATIENCE)

    def wait_for_state(self, state):
        self.wait(lambda: self.view.standing and self.view.standing.state.accessibleName() == state)

    def paste(self, invitation, dialog=None):
        if dialog is None:
            self.context.actions.trigger("file.join")
        dialog = dialog or shown(self.window, JoinDialog)
        dialog.invitation.setText(invitation)
        dialog.join_button.click()
        return dialog

    def join(self, team, name, *roles, compartments=()):
        before = self.view
        self.paste(team.record.team.add(name, roles=roles, compartments=compartments).text)
        self.wait_until_reopened(before)
        return self

    def wait_until_reopened(self, before):
        self.wait(lambda: self.view is not before)
        self.wait_for_state("In step")
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        settle(self.qtbot, self.window)

    def waiting_count(self):
        return self.view.side_bar.entries["review"].count

    def offered(self):
        actions = self.context.actions
        actions.listing.emit()
        return {action.id for action in actions if actions.is_offered(action)}


@pytest.fixture
def desk(qtbot, window):
    return Desk(qtbot, window)


@pytest.fixture
def team(tmp_path, memory_file, serve, no_leaks):
    """Name it before `desk`, so that the window closes first."""
    with Workspace(tmp_path / "server" / "record.memdb", user="root") as record:
        record.import_files(memory_file)
        yield (served := serve(record))
        served.close()


def denials(team):
    return [entry.message for entry in team.record.team.log(limit=0) if entry.kind == "denied"]


def test_one_invitation_opens_a_copy_that_follows_agents_and_colleagues(team, desk):
    invitation = team.record.team.add("bob", roles=["reviewer"]).text
    before = desk.view
    desk.paste(f"Hello Bob, here it is: {invitation}. See you!")
    desk.wait_until_reopened(before)
    path, count = desk.context.present.path, desk.waiting_count()
    assert path.is_relative_to(data_folder().resolve())
    assert app._last_team_copy(desk.window.saved_state) == path
    assert desk.context.present.user == "user:bob"  # although the window was started as ada
    assert desk.view.standing.who.text().split() == ["bob", "·", "reviewer"]
    assert count == len(waiting(team.record)) > 0

    entities = [{"name": "Tug", "entityType": "vessel", "observations": ["Rests on Sundays"]}]
    team.agent("planner")("create_entities", entities=entities)
    desk.wait(lambda: desk.waiting_count() == count + 2)
    carol = team.join("carol", "reviewer")
    carol.review.quarantine(waiting(carol)["Rests on Sundays"])
    desk.wait(lambda: desk.waiting_count() == count + 1)
    assert byline(desk.context.present.audit.log().events[0]).startswith("carol (token)")


def test_the_current_claim_leaves_when_a_colleague_decides_it(team, desk, qtbot):
    desk.join(team, "bob", "reviewer")
    reviewer, carol = Reviewer(qtbot, desk.window, team.record), team.join("carol", "reviewer")
    queue = reviewer.page.queue
    while len(waiting(carol)) > 1:
        desk.wait(lambda: queue.claim)
        decided = queue.claim.id
        carol.review.approve(decided)
        desk.wait(lambda decided=decided: not queue.claim or queue.claim.id != decided)
    desk.wait(lambda: queue.claim and queue.claim.id in {each.id for each in waiting(carol).values()})
    assert not queue.outdated


def test_a_bad_invitation_is_explained_and_makes_no_file(team, desk):
    good = team.record.team.add("bob", roles=["reviewer"]).text
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        nobody = f"http://127.0.0.1:{unused.getsockname()[1]}/#{good.partition('#')[2]}"
        dialog = None
        for pasted, cause in {
            "": "Paste the whole invitation",
            good.partition("#")[2]: "Paste the whole invitation",
            good[:-5]: "does not know this token",
            good[:-8] + "0" * 8: "does not know this token",
            team.record.team.add("agent:planner").text: "An agent's token",
            nobody: "Cannot reach the team's server",
        }.items():
            dialog = desk.paste(pasted, dialog)
            desk.wait(dialog.banner.isVisible)
            assert cause in dialog.banner.label.text()
    dialog.reject()
    assert not [*data_folder().rglob("team.memdb*")]


def test_offline_it_is_read_only_and_recovers_by_itself(team, desk, qtbot):
    desk.join(team, "bob", "reviewer")
    reviewer, count = Reviewer(qtbot, desk.window, team.record), desk.waiting_count()
    team.stop()
    desk.wait_for_state("Offline")
    assert desk.view.standing.strip.isVisible()
    reviewer.press("A")
    assert "has to wait" in desk.view.toast.label.text()
    team.start()
    desk.wait_for_state("In step")
    assert len(waiting(team.record)) == count
    reviewer.settle()
    press(qtbot, desk.window, "A")
    assert len(waiting(team.record)) < count


def test_a_decision_that_fails_is_put_back(team, desk, qtbot):
    desk.join(team, "bob", "reviewer")
    reviewer = Reviewer(qtbot, desk.window, team.record)
    claim = reviewer.page.queue.claim
    desk.view.standing.stop()  # so that it has not heard yet
    team.stop()
    reviewer.press("A")
    assert (reviewer.page.queue.claim.id, reviewer.page.queue.claim.approval) == (claim.id, "unreviewed")
    assert "Cannot reach" in reviewer.page.banner.label.text()


def test_after_several_failed_decisions_the_cursor_is_on_the_first(team, desk, qtbot):
    desk.join(team, "bob", "reviewer")
    reviewer, failing = Reviewer(qtbot, desk.window, team.record), threading.Event()
    page = reviewer.page
    claim = page.queue.claim
    desk.context.tasks.read(desk.view, failing.wait, lambda _: None)  # so that the decisions pile up
    for _ in range(3):
        desk.wait(lambda: page.queue.ready)
        desk.context.actions.trigger("review.approve")
    team.stop()
    failing.set()
    desk.wait_for_state("Offline")
    reviewer.settle()
    assert page.queue.claim.id == claim.id
    assert page.banner.label.text().startswith("Cannot reach")
    assert "2 later decisions could not be saved" in page.banner.label.text()
    team.start()
    desk.wait_for_state("In step")
    assert not page.banner.isVisible()


def test_a_refusal_for_a_role_stays_until_the_role_is_back(team, desk, qtbot, memory_file):
    desk.join(team, "bob", "reviewer")
    reviewer, busy = Reviewer(qtbot, desk.window, team.record), threading.Event()
    on_page, above = reviewer.page.banner, desk.view.banner

    def give(*roles):
        team.record.team.change("bob", roles=roles)
        desk.wait(lambda: set(desk.context.rights.member.roles) == set(roles))

    drop(qtbot, desk.window, memory_file)
    reviewer.settle()
    desk.context.tasks.read(desk.view, busy.wait, lambda _: None)  # so that the role goes first
    desk.context.actions.trigger("review.approve")
    team.record.team.change("bob", roles=["auditor"])
    busy.set()
    desk.wait(on_page.isVisible)
    assert "needs the role reviewer" in on_page.label.text()
    assert above.isVisible()
    give("maintainer")
    assert (on_page.isVisible(), above.isVisible()) == (True, False)
    give("curator")  # which includes it
    assert not on_page.isVisible()


def test_a_refusal_goes_with_the_next_edit_if_the_window_never_heard_of_the_change(team, desk, qtbot):
    desk.join(team, "bob", "reviewer")
    reviewer = Reviewer(qtbot, desk.window, team.record)
    reviewer.press("A")
    desk.view.standing.stop()
    team.record.team.change("bob", roles=["auditor"])
    reviewer.press("Ctrl+Z")
    assert desk.view.banner.isVisible()
    assert "needs the role reviewer" in desk.view.banner.label.text()
    team.record.team.change("bob", roles=["reviewer"])
    reviewer.press("A")
    assert not desk.view.banner.isVisible()


@pytest.mark.parametrize(("roles", "limit", "is_over"), [
    (("auditor",), ("Works",), [False, False]),
    (("maintainer",), ("Works",), [True, False]),
    (("curator",), ("Works",), [True, False]),
    (("curator",), (), [True, True]),
])  # fmt: skip
def test_a_refusal_is_over_with_any_role_that_it_names_or_without_the_limit(roles, limit, is_over):
    either = RoleError("In any words", ("reviewer", "maintainer"))
    limited = RoleError("In any words", ("curator",), unlimited=True)
    rights = Rights(True, Member("user:bob", roles, limit))
    assert [rights.outdates(either), rights.outdates(limited)] == is_over


def test_an_error_beside_a_field_goes_when_the_role_is_back_and_what_was_typed_stays(team, desk, qtbot):
    desk.join(team, "bob", "admin")
    reviewer = Reviewer(qtbot, desk.window, team.record)
    form = reviewer.page.decisions.edit_form
    reviewer.press("E")
    reviewer.type(" two")
    typed = form.changes()
    desk.view.standing.stop()  # so that the window still offers what the server refuses
    team.record.team.add("ada", roles=["admin"])
    team.record.team.change("bob", roles=["auditor"])
    reviewer.press("Return")
    desk.context.actions.trigger("view.datasets")
    desk.context.actions.trigger("datasets.show_snapshots")
    settle(qtbot, desk.window)
    schedule, profiles = (desk.window.findChild(kind) for kind in (ScheduleForm, ProfileBar))
    hint = schedule.note.text()
    schedule.keep.selectAll()
    qtbot.keyClicks(schedule.keep, "3\r")
    profiles.name.setText("Mine")
    profiles.name.returnPressed.emit()
    settle(qtbot, desk.window)

    def refused():
        return ["needs the role" in each.text() for each in (form.error, profiles.naming.note, schedule.note)]

    assert refused() == [True, True, True]
    desk.context.set_rights(Rights(True, Member("user:bob", ("reviewer",))))
    assert refused() == [False, True, True]
    assert (form.error.isHidden(), form.isHidden(), form.changes()) == (True, False, typed)
    desk.context.set_rights(Rights(True, Member("user:bob", ("admin",))))
    assert (refused(), schedule.note.text()) == ([False, False, False], hint)


def test_an_erasure_does_not_reopen_the_window_under_someone_who_is_typing(team, desk, qtbot):
    desk.join(team, "bob", "reviewer")
    reviewer, before = Reviewer(qtbot, desk.window, team.record), desk.view
    reviewer.press("X")
    with qtbot.waitSignal(before.standing.follower.rewritten, timeout=PATIENCE):
        team.record.audit.erase(waiting(team.record)["Works on Tuesdays"].id)
    qtbot.wait(3 * standing._PAUSE_MS)
    assert desk.view is before
    reviewer.type("an invention")
    QTest.keyClick(desk.window.focusWidget(), Qt.Key.Key_Return)
    desk.wait_until_reopened(before)
    decided = team.record.review.list(ClaimFilter(state="quarantined")).items
    assert [each.claim.reason for each in decided] == ["an invention"]


def test_a_revoked_token_is_said_once_and_a_new_invitation_keeps_the_copy(team, desk):
    path = desk.join(team, "bob", "reviewer").context.present.path
    team.record.team.remove("bob")
    desk.wait_for_state("Signed out")
    assert "revoked" in desk.view.standing.cause.text()
    assert not desk.context.can_write()
    desk.qtbot.wait(500)
    assert len(denials(team)) == 1
    before = desk.view
    before.standing.renew.click()
    desk.paste(team.record.team.add("bob", roles=["curator"]).text, shown(desk.window, JoinDialog))
    desk.wait_until_reopened(before)
    assert (desk.context.present.path, desk.context.rights.member.roles) == (path, ("curator",))


def test_after_a_restored_backup_it_refuses_and_can_start_again(team, desk, tmp_path):
    team.record.snapshots.backup(tmp_path / "friday.memdb")
    team.record.review.approve(waiting(team.record)["Works on Tuesdays"])
    path = desk.join(team, "bob", "reviewer").context.present.path
    team.stop()
    team.record.snapshots.restore_backup(tmp_path / "friday.memdb")
    team.start()
    desk.wait_for_state("History differs")
    assert "Works on Tuesdays" not in waiting(desk.context.present)
    before = desk.view
    before.standing.restart.click()
    shown(desk.window, JoinDialog).join_button.click()
    desk.wait_until_reopened(before)
    assert "Works on Tuesdays" in waiting(desk.context.present)
    assert [*path.parent.glob("*.kept/**/*.memdb")]


def test_an_erasure_and_a_change_of_access_reopen_the_window_on_its_page(team, desk):
    desk.join(team, "bob", "reviewer").view.go_to("browse")
    before = desk.view
    assert desk.context.present.search.text("Tuesdays").results  # its index is open
    team.record.audit.erase(waiting(team.record)["Works on Tuesdays"].id)
    desk.wait_until_reopened(before)
    assert desk.view.page_id == "browse"
    assert not desk.context.present.search.text("Tuesdays").results

    before = desk.view
    team.record.compartments.create("Works", entities=["Dredger"])
    team.record.team.change("bob", compartments=["Works"])
    desk.wait_until_reopened(before)
    assert [entity.name for entity in desk.context.present.entities.list()] == ["Dredger"]


def test_linked_files_follow_colleagues_and_bring_no_denials_without_the_role(team, desk, tmp_path):
    notes = tmp_path / "notes" / "MEMORY.md"
    notes.parent.mkdir()
    notes.write_text("# Build\n\n- Builds use make\n- Tests use tape\n")
    sync = desk.join(team, "bob", "maintainer").view.linking.sync
    desk.view.linking.link([notes], "normal")
    desk.wait(lambda: sync.links)
    notes.write_text(notes.read_text() + "\n")  # a change that brings no claim
    desk.context.present.links.sync()
    settle(desk.qtbot, desk.window)
    with closing(open_roster(team.record._store)) as roster:
        assert roster.whose_turn() is None
    team.record.team.change("bob", roles=["auditor"])
    desk.wait(lambda: desk.context.rights.member.roles == ("auditor",))
    team.record.review.quarantine(waiting(team.record)["Tests use tape"])
    desk.wait(lambda: "tape" not in notes.read_text())
    notes.write_text(notes.read_text() + "- Releases are weekly\n")
    sync.sync_now()
    desk.wait(lambda: any("role maintainer" in each.message for each in sync.links[0].problems))
    assert not denials(team)


def test_each_role_is_offered_what_it_may_do(team, desk, qtbot, memory_file):
    samples = {
        "auditor": {"timeline.case", "view.team", "audit.show_reads"},
        "reviewer": {"review.approve", "browse.new"},
        "curator": {"review.approve", "browse.new", "map.new", "browse.merge"},
        "maintainer": {"file.import", "datasets.export"},
    }
    samples["admin"] = set().union(*samples.values(), {"audit.trace.erase", "snapshots.schedule"})
    desk.join(team, "bob", "admin")
    for tab in ("query", "ledger"):
        desk.view.page("browse").show_tab(tab)
    desk.view.go_to("review")
    assert RIGHT_OF.keys() - desk.offered() == {"file.restore"}
    for role, wanted in samples.items():
        team.record.team.change("bob", roles=[role])
        desk.wait(lambda role=role: desk.context.rights.member.roles == (role,))
        assert desk.offered() & samples["admin"] == wanted
        assert desk.view.side_bar.entries["team"].isVisible() == ("view.team" in wanted)

    team.record.team.change("bob", roles=["auditor"])
    desk.wait(lambda: not desk.context.can_write())
    menu = QMenu(desk.view)
    desk.context.actions.fill_menu(menu, "file.import", "file.verify")
    assert [item.text().strip() for item in menu.actions()] == ["Verify the history"]
    press(qtbot, desk.window, "A")
    assert desk.view.toast.label.text() == "“Approve” needs the role reviewer"
    drop(qtbot, desk.window, memory_file)
    assert desk.view.banner.label.text() == "Importing needs the role maintainer."
    assert not denials(team)


@pytest.mark.parametrize("role", ["auditor", "reviewer", "limited curator"])
def test_random_input_on_a_copy_raises_nothing_and_is_never_denied(serve, no_leaks, qtbot, request, role):
    with Workspace(request.getfixturevalue("demo")) as record:
        team = serve(record)
        desk = request.getfixturevalue("desk")
        inside = [record.compartments.list()[0].name] * role.startswith("limited")
        desk.join(team, "bob", role.split()[-1], compartments=inside)
        monkey = Monkey(desk.window, SEED)
        for _ in range(ROUNDS):
            for page in PAGES:
                monkey.visit(page, 10)
        monkey.close_all()
        assert desk.context.present.audit.verify().ok
        desk.view.standing.stop()
        team.close()
        assert not [message for message in denials(team) if "role" in message or "limited" in message]


def test_an_admin_adds_changes_and_removes_members(team, desk, qtbot):
    team.record.compartments.create("Works", entities=["Dredger"])
    desk.join(team, "ada", "admin")
    press(qtbot, desk.window, "Ctrl+6")
    page = desk.view.page("team")

    def submit(kind):
        shown(desk.window, kind).save_button.click()
        settle(qtbot, desk.window)

    def copy_invitation():
        submit(dialogs.InvitationDialog)
        shown(desk.window, dialogs.InvitationDialog).reject()
        return QApplication.clipboard().text()

    press(qtbot, desk.window, "N")
    form = shown(desk.window, dialogs.MemberDialog)
    for name, expiry, cause in (("", "", "Give a name"), ("ada", "", "already"), ("lee", "soon", "expiry")):
        form.name.setText(name)
        form.expiry.input.setText(expiry)
        submit(dialogs.MemberDialog)
        assert cause in form.banner.label.text()
    form.expiry.input.clear()
    form.walls["Works"].setChecked(True)
    submit(dialogs.MemberDialog)
    first = copy_invitation()
    with Workspace(team.folder / "lee.memdb") as lee:
        assert lee.team.join(first).compartments == ("Works",)
        assert page.chosen.name == "user:lee"
        press(qtbot, desk.window, "E")
        shown(desk.window, dialogs.MemberDialog).roles["auditor"].box.setChecked(True)
        submit(dialogs.MemberDialog)
        press(qtbot, desk.window, "T")
        submit(dialogs.NewTokenDialog)
        membership = lee.team.join(copy_invitation())
        assert (membership.roles, membership.compartments) == (("auditor", "reviewer"), ("Works",))
    press(qtbot, desk.window, "Del")
    submit(dialogs.RemovalDialog)
    assert [row[0] for row in page.members.rows] == ["ada (you)"]
    assert page.log.rows[0][3] == "user:lee"


def test_the_servers_own_workspace_has_the_team_page_and_follows_the_database(team, desk, database_url):
    bob, before = team.join("bob", "reviewer"), desk.view
    desk.window.open_workspace(team.record.path)
    desk.wait_until_reopened(before)
    desk.view.go_to("team")
    desk.wait(lambda: [row[0] for row in desk.view.page("team").members.rows] == ["bob"])
    team.record.team.init(database_url, "harbour")
    team.stop()
    team.start(database=database_url)
    count = desk.waiting_count()
    bob.review.quarantine(waiting(bob)["Works on Tuesdays"])
    desk.wait(lambda: desk.waiting_count() == count - 1)


def test_leaving_ends_a_long_wait(team, desk, monkeypatch):
    monkeypatch.setattr(following, "_WAIT", 600.0)
    desk.join(team, "bob", "reviewer")
    desk.wait(lambda: desk.context.present._store.server.client._waiting)
    desk.view.standing.stop()
    desk.wait(lambda: "team" not in {thread.name for thread in threading.enumerate()})


def test_a_frozen_server_is_given_up_on(monkeypatch):
    monkeypatch.setattr(client, "_NEWS_WITHIN", 0.05)
    with (
        socket.create_server(("127.0.0.1", 0)) as frozen,
        pytest.raises(OfflineError, match="did not answer"),
    ):
        client.TeamClient(f"http://127.0.0.1:{frozen.getsockname()[1]}", "token").news(0, 0)


def test_someone_alone_sees_only_the_menu_entry_and_loads_none_of_it(imported, desk):
    assert not desk.view.side_bar.entries["team"].isVisible()
    assert {each for each in desk.offered() if "team" in each or "join" in each} == {"file.join"}
    code = f"""
import sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from memstudio.ui.window import Window
app, window = QApplication([]), Window()
window.open_workspace(Path({str(imported.path)!r}))
while not window.workspace_view:
    app.processEvents()
window.workspace_view.context.actions.listing.emit()
window.shut_down()
teams = ("ui.team", "pages.team", "features.team", "team.client")
print([name for name in sys.modules if name.endswith(teams)])
"""
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        == "[]\n"
    )
