"""The Figures tab: who decides how, whose claims hold up, and how long the queue has waited."""

from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from memstudio.core.features.audit.model import AgentFigures, Figures, Origin, ReviewerFigures
from memstudio.core.model.actors import short_name
from memstudio.core.model.strings import counted
from memstudio.ui import theme
from memstudio.ui.context import Context
from memstudio.ui.widgets.forms import BigNumber, side_by_side
from memstudio.ui.widgets.labels import Label, WrappingLabel, paint_text
from memstudio.ui.widgets.layouts import hbox, vbox
from memstudio.ui.widgets.notices import Banner
from memstudio.ui.widgets.panels import Panel, paint_box
from memstudio.ui.widgets.text_table import Cell, LinkText, TextTable
from memstudio.ui.wording import number

_SETTLING_MS = 400
_BAR_HEIGHT = 30
_REVIEWER_COLUMNS = {
    "Reviewer": 0,
    "Approved": 88,
    "Quarantined": 104,
    "Reopened": 88,
    "Singly": 70,
    "In bulk": 120,
    "Largest batch": 110,
}
_AGENT_COLUMNS = {"Agent": 0, "Approval rate": 120, "Approved": 100, "Quarantined": 110, "Unreviewed": 110}


class FiguresView(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.figures: Figures | None = None
        self.banner = Banner()
        self.reviewers = TextTable("Reviewers", _REVIEWER_COLUMNS)
        self.agents = TextTable("Agents", _AGENT_COLUMNS)
        self.agents.followed.connect(self._follow_agent)
        self.waiting, self.median, self.oldest = (
            BigNumber("waiting", "warning"),
            BigNumber("median"),
            BigNumber("oldest"),
        )
        self.ages = _Bars()
        self._settling = QTimer(self, singleShot=True, interval=_SETTLING_MS)
        self._settling.timeout.connect(self._read)
        self._lay_out()
        self.setFocusProxy(self.reviewers)

    def refresh(self) -> None:
        if self.figures is None:
            self._read()
        elif not self._settling.isActive():
            self._settling.start()

    def _lay_out(self) -> None:
        tables = QVBoxLayout()
        for table, title, purpose in (
            (
                self.reviewers,
                "Reviewers",
                "Claims decided, without what was undone. In bulk: several at once.",
            ),
            (
                self.agents,
                "Agents",
                "The approved share of what is decided. A name leads to its blast radius.",
            ),
        ):
            table.view.setProperty("variant", "bare")
            section = _build_section(title, purpose)
            section.body.addWidget(table, 1)
            tables.addWidget(section, 1)
        queue = _build_section("The queue", "How long unreviewed claims have waited since they arrived.")
        queue.setFixedWidth(300)
        queue.body.addWidget(self.waiting)
        queue.body.addLayout(side_by_side(self.median, self.oldest))
        queue.body.addWidget(self.ages, 1)
        row = hbox(None, (tables, 1), queue, spacing=12)
        vbox(self, self.banner, (row, 1))

    def _read(self) -> None:
        read = self._context.workspace.audit.figures
        self._context.tasks.read(self, read, self._show, self._show_failure, channel="figures")

    def _show(self, figures: Figures) -> None:
        self.banner.hide()
        before, self.figures, queue = self.figures, figures, figures.queue
        if before is None or (before.reviewers, before.agents) != (figures.reviewers, figures.agents):
            reviewers, agents = figures.reviewers, figures.agents
            self.reviewers.update_rows([*map(_reviewer_row, reviewers)], [r.reviewer for r in reviewers])
            self.agents.update_rows([*map(_agent_row, agents)], [each.agent for each in agents])
        self.waiting.set_count(queue.waiting)
        for tally, days in ((self.median, queue.median_days), (self.oldest, queue.oldest_days)):
            tally.figure.setText(_age(days))
            tally.figure.set_colour("muted" if days is None else "text")
        self.ages.show_counts(queue.by_age)

    def _show_failure(self, error: Exception) -> None:
        self.banner.show_error(error, "Try again", self._read)

    def _follow_agent(self, row: int) -> None:
        if self.figures:
            self._context.blast_requested.emit(Origin(author=self.figures.agents[row].agent))


class _Bars(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.counts: dict[str, int] = {}

    def show_counts(self, counts: dict[str, int]) -> None:
        self.counts = counts
        self.setAccessibleName(", ".join(f"{age}: {number(count)}" for age, count in counts.items()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        most = max([1, *self.counts.values()])
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            for place, (age, count) in enumerate(self.counts.items()):
                line = QRect(0, 8 + place * (_BAR_HEIGHT + 8), self.width(), 20)
                paint_text(painter, line, age.capitalize(), "small", "muted")
                paint_text(painter, line, number(count), "small", align=right)
                track = QRect(0, line.bottom() + 2, self.width(), 6)
                paint_box(painter, track, theme.soft("neutral"), radius=3)
                if count:
                    track.setWidth(max(6, self.width() * count // most))
                    paint_box(painter, track, theme.colour("accent"), radius=3)


def _build_section(title: str, purpose: str) -> Panel:
    section = Panel(padding=14, spacing=6)
    section.body.addWidget(Label(title, "strong"))
    section.body.addWidget(WrappingLabel(purpose, "small", "muted"))
    return section


def _reviewer_row(each: ReviewerFigures) -> list[Cell]:
    share = each.in_bulk / max(each.in_bulk + each.singly, 1)
    counts = map(number, (each.approved, each.quarantined, each.reopened, each.singly))
    return [
        short_name(each.reviewer),
        *counts,
        f"{number(each.in_bulk)} ({share:.0%})",
        number(each.largest_batch),
    ]


def _agent_row(each: AgentFigures) -> list[Cell]:
    rate = "None decided" if each.approval_rate is None else f"{each.approval_rate:.1%}"
    return [
        LinkText(short_name(each.agent)),
        rate,
        *map(number, (each.approved, each.quarantined, each.unreviewed)),
    ]


def _age(days: float | None) -> str:
    if days is None:
        return "–"
    if days >= 2:
        return counted(round(days), "day")
    return f"{round(days * 24)} h" if days * 24 >= 1 else f"{round(days * 24 * 60)} min"
