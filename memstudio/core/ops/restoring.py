"""Restoring a snapshot: one more event, which leaves the history before it as it is."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from memstudio.core.model.columns import equals
from memstudio.core.model.rows import LIVE, STATE_COLUMNS, VOID, Content
from memstudio.core.model.state import State
from memstudio.core.model.vocabulary import DEFAULT_VISIBILITY, VISIBILITIES
from memstudio.core.store.edit import Edit
from memstudio.core.store.restoring import gap_to
from memstudio.core.store.view import View

_GIVEN = [name for name in STATE_COLUMNS if name != "content"]


def restore(view: View, state: State, name: str) -> Edit:
    """What the snapshot lacks is taken back rather than retired, so it can be imported again."""
    gap, draft = gap_to(view, state), view.draft()
    if gap.notes:
        draft.write_many(len(gap.notes), **_words(gap.notes))  # first, because the gap has numbered them
    worded = gap.missing.filter(gap.missing["text"].is_valid())
    for rows, words in ((worded, _words(worded)), (gap.missing.slice(len(worded)), None)):
        if rows:
            draft.create_many(len(rows), words, **{column: rows[column] for column in _GIVEN})
    if gap.wanted:
        is_reworded = pc.and_(gap.wanted["content"].is_null(), gap.wanted["text"].is_valid())
        reworded, contents = gap.wanted.filter(is_reworded), gap.wanted["content"].combine_chunks()
        if reworded:
            numbers = draft.write_many(len(reworded), key=reworded["key"], **_words(reworded))
            contents = pc.replace_with_mask(contents, pa.array(np.asarray(is_reworded)), pa.array(numbers))
        draft.change(gap.present, content=contents, **{column: gap.wanted[column] for column in _GIVEN})
    draft.change(gap.surplus, status=VOID)
    changed = len(gap.missing) + len(gap.wanted) + len(gap.surplus)
    return draft.finish("restore", claims=changed, noun="record", about=draft.write(Content(text=name)))


def _words(rows: pa.Table) -> dict[str, pa.ChunkedArray]:
    return {name: rows[name] for name in Content._fields}


def count_released(edit: Edit) -> int:
    """The live claims that it approves, or gives a less guarded visibility."""
    sides = edit.before, edit.after
    levels = pa.array(VISIBILITIES)
    was, now = (pc.index_in(side["visibility"].fill_null(DEFAULT_VISIBILITY), levels) for side in sides)
    approved = pc.and_not(*(equals(side["approval"], "approved") for side in reversed(sides)))
    stay = pc.and_(*(equals(side["status"], LIVE) for side in sides))
    return len(edit.after.filter(pc.and_(stay, pc.or_(approved, pc.less(now, was)))))
