"""Reinforcing memories: many in one event, which holds a narrow row for each."""

from collections.abc import Sequence

import numpy as np

from memstudio.core.model.times import DAY
from memstudio.core.store.edit import Edit
from memstudio.core.store.gravity import read_gravities, reinforcement_rows
from memstudio.core.store.view import View

_WORTH_RECORDING = 1 / 30
"""Of a half-life. A read any sooner would raise gravity by under 3%, so it leaves no trace."""


def reinforce(view: View, entities: Sequence[int], *, by_reading: bool) -> Edit:
    held, draft = read_gravities(view, entities), view.draft()
    due = held.keys
    if by_reading:
        due = due[held.now - held.reinforced >= held.half_life_days * DAY * _WORTH_RECORDING]
    known = reinforcement_rows(view, due.tolist())
    draft.change(known, author=view.actor)
    if len(new := np.setdiff1d(due, known["subject"])):
        draft.create_many(len(new), None, kind="reinforcement", subject=new)
    return draft.finish("reinforce", claims=len(due))
