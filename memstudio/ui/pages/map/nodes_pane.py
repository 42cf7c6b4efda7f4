"""The side panel for selected nodes."""

from functools import partial
from typing import Literal

import numpy as np
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget

from memstudio.core.model.boundaries import is_in_sorted
from memstudio.core.model.rows import Keys
from memstudio.core.model.strings import counted
from memstudio.core.model.vocabulary import Permeability
from memstudio.ui.inspector.panel import Inspector
from memstudio.ui.pages.map.controls import LineEntry, PermeabilityCards, drop_down, stack
from memstudio.ui.pages.map.draft import DraftStep
from memstudio.ui.pages.map.draft_preview import DraftPreview
from memstudio.ui.pages.map.state import MapState
from memstudio.ui.plain_text import no_mnemonic
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.flow_layout import FlowLayout
from memstudio.ui.widgets.forms import side_by_side
from memstudio.ui.widgets.labels import WrappingLabel
from memstudio.ui.widgets.menus import passing_menu
from memstudio.ui.wording import dotted, number

Membership = Literal["add", "remove"]

_MOST_ASSOCIATED = 50


class NodesPane(QWidget):
    """`of_two` are shown under the title when there are two."""

    def __init__(self, state: MapState, *of_two: QWidget) -> None:
        super().__init__()
        self._state = state
        self.title = WrappingLabel(role="heading")
        self.summary = WrappingLabel(colour="muted")
        self.new_name = LineEntry(
            "Name of a new compartment of these", "Name a new compartment…", self._create
        )
        self.add_button = Button("Add to", partial(self.offer, "add"), key="A")
        self.remove_button = Button("Remove", partial(self.offer, "remove"), key="R")
        self.cards = PermeabilityCards()
        self.browse_button = Button("Open in Browse", self.browse, "quiet", "B")
        self.pin_button = Button("Pin", self.toggle_pins, "quiet", "P")
        self.associate_button = Button("Suggest links, as used together", self.associate, "quiet", "O")
        buttons = FlowLayout(spacing=0)
        for button in (self.browse_button, self.associate_button, self.pin_button):
            buttons.addWidget(button)
        self.inspector = Inspector(state.context, compact=True)
        self.inspector.view.setContentsMargins(0, 8, 0, 0)
        self.inspector.view.installEventFilter(self)
        self._editing = QWidget()
        membership = "Compartments", self.new_name, side_by_side(self.add_button, self.remove_button)
        stack(self._editing, *membership, "What it lets through", self.cards)
        stack(self, self.title, self.summary, *of_two, self._editing, buttons, self.inspector)
        self.cards.chosen.connect(self.set_permeability)

    @property
    def can_associate(self) -> bool:
        return (
            self._state.is_home
            and self._state.context.can_edit()
            and 2 <= len(self._state.nodes) <= _MOST_ASSOCIATED
        )

    def show_nodes(self, preview: DraftPreview) -> None:
        state, network, nodes = self._state, preview.network, self._state.nodes
        walls, holdings = preview.drawn.walls, preview.holdings(nodes)
        is_one = len(nodes) == 1
        if (edge := state.edge) is not None:
            self.title.setText("Connection")
            self.summary.setText(dotted(network.verbs.at(edge), network.edge_approvals.at(edge)))
        elif is_one:
            self.title.setText(network.name(nodes[0]))
            standing = "placeholder" if network.placeholder[nodes[0]] else network.approvals.at(nodes[0])
            names = ", ".join(walls[key].name for key in holdings) or "no compartment"
            self.summary.setText(dotted(network.types.at(nodes[0]), standing, f"in {names}"))
        else:
            self.title.setText(counted(len(nodes), "entity"))
            shares = [f"{number(count)} in {walls[key].name}" for key, count in holdings.items()]
            self.summary.setText(dotted(*shares) or "In no compartment")
        self.cards.show_setting(_shared_setting(preview, network.keys[nodes]))
        self._editing.setVisible(edge is None)
        self._editing.setEnabled(state.is_editable)
        self.add_button.setEnabled(bool(self.choices("add")))
        self.remove_button.setEnabled(bool(holdings))
        self.browse_button.setVisible(is_one)
        self.associate_button.setVisible(self.can_associate)
        self.pin_button.setVisible(state.is_home and edge is None)
        self.pin_button.setText("Unpin" if state.positions.pinned[nodes].any() else "Pin")
        self.inspector.setVisible(is_one)
        self.inspector.show_entity(network.ids[int(nodes[0])].as_py() if is_one else None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The inspector grows to its content, since the panel around it scrolls."""
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            view = self.inspector.view
            self.inspector.setMinimumHeight(
                max(view.heightForWidth(view.width()), view.minimumSizeHint().height())
            )
        return False

    def choices(self, verb: Membership) -> list[int]:
        """The compartments that it would change."""
        preview, nodes = self._state.preview, self._state.nodes
        if preview is None:
            return []
        holdings = preview.holdings(nodes)
        if verb == "remove":
            return [*holdings]
        return [key for key in preview.members if holdings.get(key, 0) < len(nodes)]

    def offer(self, verb: Membership) -> None:
        if preview := self._state.preview:
            menu = passing_menu(self)
            for wall in (preview.drawn.walls[key] for key in self.choices(verb)):
                step = DraftStep(verb, wall.id, self._keys())
                title = f"{'Add to' if verb == 'add' else 'Remove from'} {wall.name}"
                menu.addAction(no_mnemonic(title), partial(self._state.try_edit, step))
            drop_down(menu, self.add_button if verb == "add" else self.remove_button)

    def set_permeability(self, setting: str) -> None:
        self._state.edit(DraftStep("set", fields={setting: self._keys()}))

    def toggle_pins(self) -> None:
        positions, nodes = self._state.positions, self._state.nodes
        self._state.move(nodes, positions.xy[nodes], not positions.pinned[nodes].any())

    def browse(self) -> None:
        self._state.context.entity_requested.emit(self._ids()[0])

    def associate(self) -> None:
        context = self._state.context
        context.write(self, partial(context.workspace.relations.associate, self._ids()))

    def _keys(self) -> Keys:
        return self._state.positions.keys[self._state.nodes]

    def _ids(self) -> list[str]:
        preview = self._state.preview
        return preview.network.ids.take(self._state.nodes).to_pylist() if preview else []

    def _create(self, name: str) -> None:
        self._state.create(name, self._keys())


def _shared_setting(preview: DraftPreview, keys: Keys) -> Permeability | None:
    for setting, held in preview.drawn.settings.items():
        if count := np.count_nonzero(is_in_sorted(keys, held)):
            return setting if count == len(keys) else None
    return "open"
