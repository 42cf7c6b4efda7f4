"""Reinforcing memories: many in one event, which holds a narrow row for each."""

from collections.abc import Sequence

import numpy as np

from memstudio.core.model.flow import check_flow
from memstudio.core.model.times import DAY
from memstudio.core.store.edit import Edit
from memstudio.core.store.gravity import read_gravities, reinforcement_rows
from memstudio.core.store.view import View

_WORTH_RECORDING = 1 / 30
"""Of a half-life. A read any sooner would raise gravity by under 3%, so it leaves no trace."""


def reinforce(view: View, entities: Sequence[int], *, by_reading: bool, agent: str | None = None) -> Edit:
    """An agent reinforces only what its data may flow to, or gravity would tell of it through a wall."""
    if agent:
        boundaries, inside = view.boundaries, view.boundaries.place_of_reader(agent)
        entities = [key for key in entities if check_flow(inside, boundaries.place_of(key, "")).allowed]
    held, draft = read_gravities(view, entities), view.draft()
    due = held.keys
    if by_reading:
        due = due[held.now - held.reinforced >= held.half_life_days * DAY * _WORTH_RECORDING]
    known = reinforcement_rows(view, due.tolist())
    draft.change(known, author=view.actor)
    if len(new := np.setdiff1d(due, known["subject"])):
        draft.create_many(len(new), None, kind="reinforcement", subject=new)
    return draft.finish("reinforce", claims=len(due))
