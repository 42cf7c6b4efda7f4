"""The canvas, kept in step with the page's state. Import it late, as the canvas itself."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt

from memstudio.core.model.flow_arrays import Indices
from memstudio.ui.canvas import MapCanvas, Selection
from memstudio.ui.pages.map import drawing
from memstudio.ui.pages.map.lens import Lens
from memstudio.ui.pages.map.state import MapState, Pick


class MapView(MapCanvas):
    def __init__(self, state: MapState, lens: Lens) -> None:
        super().__init__()
        self._state, self._lens = state, lens
        self._agent = state.agent
        state.loaded.connect(self._show_graph)
        state.redrawn.connect(self._show_outlook)
        state.moved.connect(self._show_places)
        state.picked.connect(self._show_pick)
        lens.changed.connect(self._show_lens)
        lens.recoloured.connect(self._show_colours)
        lens.fading.changed.connect(self._show_gravity, Qt.ConnectionType.QueuedConnection)
        self.selection_changed.connect(self._report_selection)
        self.nodes_moved.connect(state.move)
        self._show_graph()

    def reveal(self, nodes: Indices | Sequence[int]) -> None:
        if len(nodes) == 1:
            self.centre_on(int(nodes[0]))
        elif len(nodes):
            self.fit(nodes)

    def _show_graph(self) -> None:
        if self._agent != self._state.agent:
            self._agent = self._state.agent
            self.blank()  # it names what this viewer may not see
            self.setAccessibleName("Map")
        if outlook := self._state.outlook:
            self.set_graph(drawing.graph_of(outlook.network, self._state.places, self._state.fog))

    def _show_outlook(self) -> None:
        if outlook := self._state.outlook:
            self.set_walls(drawing.walls_of(outlook))
            self.set_flow(drawing.flow_of(outlook))
            self._show_colours()
            self._show_gravity()
            self._show_pick()

    def _show_colours(self) -> None:
        if outlook := self._state.outlook:
            self.set_colouring(drawing.colouring_of(outlook, self._lens.colour_by))

    def _show_gravity(self) -> None:
        """Queued, because `Fading` hears of a new graph before the canvas has it."""
        if (gravity := self._lens.fading.gravity) is not self.scene.gravity:
            self.set_gravity(gravity)

    def _show_places(self) -> None:
        places = self._state.places
        self.set_pinned(places.pinned)
        if not np.array_equal(places.positions, self.scene.graph.positions):
            self.set_positions(places.positions)

    def _show_pick(self) -> None:
        state = self._state
        if state.outlook:
            key = state.compartment
            wall = None if key is None else [*state.outlook.members].index(key)
            self.set_selection(Selection(state.nodes, state.edge, wall))

    def _show_lens(self) -> None:
        lens = self._lens
        if lens.visible is not self.scene.visible:
            self.set_visible_nodes(lens.visible)
        if lens.emphasis is not self.scene.emphasis:
            self.set_emphasis(lens.emphasis)
        if lens.routes is not self.scene.routes:
            self.set_routes(lens.routes)
        if lens.paused != self.paused:
            self.set_paused(lens.paused)
        self.set_tool("lasso" if lens.tool == "lasso" else "select")

    def _report_selection(self, selection: Selection) -> None:
        if outlook := self._state.outlook:
            network, edge, wall = outlook.network, selection.edge, selection.wall
            pick = Pick(
                network.keys[selection.nodes],
                None if edge is None else int(network.relations[edge]),
                None if wall is None else [*outlook.drawn.walls.values()][wall].id,
            )
            self._state.select(pick)
