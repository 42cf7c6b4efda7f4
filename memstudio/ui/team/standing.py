"""Who is signed in and whether the copy is in step, and the way out when it is not."""

from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QWidget

from memstudio.core.model.actors import short_name
from memstudio.core.model.team import AlteredHistoryError, Member, OfflineError, TokenError
from memstudio.ui import theme
from memstudio.ui.context import Context
from memstudio.ui.plain_text import one_line, tooltip
from memstudio.ui.search_indexer import indexer_of
from memstudio.ui.team.following import Follower
from memstudio.ui.widgets.badges import Badge, Tag
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.labels import Label, WrappingLabel
from memstudio.ui.widgets.layouts import hbox, vbox
from memstudio.ui.widgets.notices import Icon
from memstudio.ui.widgets.panels import Panel
from memstudio.ui.wording import dotted, number

_PAUSE_MS = 1500


class TeamStanding(QObject):
    """`sign` belongs in the status line, and `strip` below the page, where it shifts nothing."""

    invitation_wanted = Signal(bool)
    """True to start again from the team's history."""
    reopening_wanted = Signal()
    """Any page may hold words that have left the file."""

    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent)
        self._context, self._view = context, parent
        self.who, self.state = Label(role="small", colour="muted"), Badge(Tag("Connecting…", "neutral"))
        self.sign = QWidget()
        hbox(self.sign, self.who, self.state, spacing=8)
        self.follower = Follower(self, context.present)
        self._lay_out_strip()
        self._reopening = QTimer(self, interval=_PAUSE_MS)
        self._reopening.timeout.connect(self._reopen_unless_typing)
        context.actions.triggered.connect(self._postpone_reopening)
        self.follower.in_step.connect(self._show_in_step)
        self.follower.failed.connect(self._show_fault)
        self.follower.copying.connect(self._show_copying)
        self.follower.rewritten.connect(self._reopening.start)
        context.tasks.closing.connect(self.stop)
        context.rights_changed.connect(self._show_member)
        self._show_member()
        self.follower.start()

    def stop(self) -> None:
        self._reopening.stop()
        self.follower.stop()

    def _lay_out_strip(self) -> None:
        self.strip, self._panel = QWidget(), Panel("warning", padding=8)
        vbox(self.strip, self._panel, margins=(0, 8, 0, 0))
        self.title, self.cause = Label(role="strong"), WrappingLabel()
        self._icon = Icon("warning-circle", 18, "warning")
        self.retry = Button("Try again", self.follower.try_again, "quiet")
        self.renew = Button("Paste a new invitation…", lambda: self.invitation_wanted.emit(False))
        self.restart = Button("Start again…", lambda: self.invitation_wanted.emit(True))
        words = vbox(None, self.title, self.cause, spacing=2)
        buttons = (self.retry, self.renew, self.restart)
        self._panel.body.addLayout(hbox(None, self._icon, (words, 1), *buttons, margins=(4, 0, 0, 0)))
        self.strip.hide()

    def _show_member(self) -> None:
        context, member = self._context, self._context.rights.member
        if member is None:
            self.who.setText("The team's own workspace")
            return
        roles = "admin" if member.may("admin") else ", ".join(member.roles)
        self.who.setText(
            dotted(one_line(short_name(member.name), 24), roles, "limited" * bool(member.compartments))
        )

        def describe() -> str:
            if (known := context.present.team.membership()) is None:
                return ""
            limit = f" You see only {', '.join(known.compartments)}." * bool(known.compartments)
            return f"Signed in to {known.url} as {known.user}.{limit}"

        def show(about: str) -> None:
            self.sign.setToolTip(tooltip(about))
            self.sign.setAccessibleName(one_line(about))

        context.tasks.read(self, describe, show, lambda _: None, channel="membership")

    def _show_in_step(self, member: Member | None) -> None:
        self.state.set_tag(Tag("In step", "good"))
        self.strip.hide()
        self._context.set_rights(replace(self._context.rights, member=member, is_cut_off=False))

    def _show_copying(self, stage: str, done: int, total: int) -> None:
        self.state.set_tag(Tag(f"Copying event {number(done)} of {number(total)}", "neutral"))
        indexer = indexer_of(self._context)
        for job in (indexer.words, indexer.meanings):
            if job:  # the new file waits for the indexes to be free, and then clears them
                job.cancel()

    def _show_fault(self, error: Exception) -> None:
        tone: theme.Tone = "danger"
        cause = str(error) or type(error).__name__
        if isinstance(error, TokenError):
            state, title = "Signed out", "You are signed out, so this copy is read-only"
        elif isinstance(error, AlteredHistoryError):
            state, title = "History differs", "The team's history does not continue this copy's"
            cause = cause.replace("`memstudio join --replace` starts", "you can start")
        elif isinstance(error, OfflineError):
            state, title, tone = "Offline", "Offline and read-only. memstudio keeps trying", "warning"
        else:
            state, title = "Not in step", "This copy cannot catch up, so it is read-only"
        self.state.set_tag(Tag(state, tone))
        self.title.setText(title)
        self.cause.setText(cause)
        is_member = self._context.rights.member is not None
        self.renew.setVisible(is_member and isinstance(error, TokenError))
        self.restart.setVisible(is_member and isinstance(error, AlteredHistoryError))
        self._icon.colour = tone
        self._panel.set_surface(tone)
        self.strip.setAccessibleName(f"{title}. {one_line(cause)}")
        self.strip.show()
        self._context.set_rights(replace(self._context.rights, is_cut_off=True))

    def _postpone_reopening(self) -> None:
        if self._reopening.isActive():
            self._reopening.start()

    def _reopen_unless_typing(self) -> None:
        """Else their words would be lost, and the rest of them taken for keys that decide claims."""
        field = self._view.window().focusWidget()
        is_typing = isinstance(field, QLineEdit | QPlainTextEdit) and not field.isReadOnly()
        if not (is_typing or QApplication.activeModalWidget()):
            self._reopening.stop()
            self._context.saved_state.forget_words()
            self.reopening_wanted.emit()
