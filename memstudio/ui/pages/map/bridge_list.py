"""What joins the two compartments of the matrix's chosen cell."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from memstudio.core.features.measures.map import find_bridges
from memstudio.core.features.measures.model import Bridge, Bridges
from memstudio.core.model.flow_arrays import Indices
from memstudio.core.model.strings import counted
from memstudio.ui.pages.map.controls import stack
from memstudio.ui.pages.map.draft_preview import DraftPreview
from memstudio.ui.pages.map.state import MapState
from memstudio.ui.slow_reads import SlowRead, SlowReads
from memstudio.ui.widgets.labels import WrappingLabel
from memstudio.ui.widgets.text_table import TextTable
from memstudio.ui.wording import number

_MOST_LISTED = 200


class BridgeList(QWidget):
    chosen = Signal(object)
    """The keys of a bridge's entities."""

    def __init__(self, state: MapState) -> None:
        super().__init__()
        self._state, self._reads = state, SlowReads(state.context, self)
        self._bridges: list[Bridge] = []
        self._names: tuple[str, str] | None = None
        self._is_listing = False
        self.summary = WrappingLabel(role="strong")
        self.summary.setContentsMargins(10, 8, 10, 2)
        self.table = TextTable("Bridges", {"Bridge": 0, "Data": 160})
        column = stack(self, self.summary, spacing=0)
        column.addWidget(self.table, 1)
        column.addStretch()
        self.table.view.selectionModel().selectionChanged.connect(self._jump)
        self.clear()

    def clear(self, summary: str = "") -> None:
        self._reads.drop()
        self._bridges, self._names = [], None
        self.table.set_rows([])
        self.table.hide()
        self.summary.setText(summary)

    def list_between(
        self, preview: DraftPreview, first: Indices, second: Indices, names: tuple[str, str]
    ) -> None:
        if names != self._names:  # Else the list stays, since each write of an agent leads here.
            self.clear("Looking for bridges…")
            self._names = names
        self._reads.ask(
            SlowRead(
                "Finding bridges",
                lambda _: find_bridges(preview.field, first, second, _MOST_LISTED),
                partial(self._show, names),
                lambda error: self.clear(str(error)),
            )
        )

    def _show(self, names: tuple[str, str], found: Bridges) -> None:
        self._bridges = found.bridges
        count = counted(found.count, "bridge") if found.count else "No bridge"
        cut = f" The {number(_MOST_LISTED)} most central are listed." * (found.count > _MOST_LISTED)
        order = " Their order is estimated on a reduced graph." * (found.reduced and found.count > 1)
        self.summary.setText(f"{count} between {names[0]} and {names[1]}.{cut}{order}")
        rows = [[bridge.text, bridge.describe(*names)] for bridge in found.bridges]
        self._is_listing = True
        self.table.update_rows(rows, [bridge.text for bridge in found.bridges])
        self._is_listing = False
        self.table.setVisible(found.count > 0)

    def _jump(self) -> None:
        rows = self.table.view.selectionModel().selectedRows()
        if rows and not self._is_listing and (preview := self._state.preview):
            network = preview.network
            self.chosen.emit(network.keys[network.nodes_of(self._bridges[rows[0].row()].entities)])
