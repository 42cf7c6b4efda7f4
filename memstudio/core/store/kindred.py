"""Which entities that are named by a sentence may repeat or contradict each other.

They have no home that would narrow the comparison, and reading them all for each card would take a second.
So the process remembers two numbers for each such name. It keeps none of the words.
"""

from typing import NamedTuple

import numpy as np

from memstudio.core.model.chain import GENESIS
from memstudio.core.model.screens import Keys
from memstudio.core.model.statements import statement
from memstudio.core.store.sayings import IS_A_SENTENCE
from memstudio.core.store.session import Session


class _Marks(NamedTuple):
    seq: int
    hash: str
    rows: Keys
    """For each name that was written up to that event: its content, and hashes of its frame and drift."""


_NONE = _latest = _Marks(0, GENESIS, np.zeros((0, 3), np.int64))


def kindred_names(session: Session, names: list[int]) -> Keys:
    """Contents, past ones too, that share a frame or a drift with one of these. A view must filter them."""
    contents, frames, drifts = _marks(session).rows.T
    own = np.isin(contents, names)
    kindred: Keys = contents[np.isin(frames, frames[own]) | np.isin(drifts, drifts[own])]
    return kindred


def _marks(session: Session) -> _Marks:
    global _latest
    known, tip = _latest, session.tip
    if known.hash == tip.hash:
        return known
    # Another workspace has another history, and an erasure changes words that were written before it.
    still_holds = session.value(
        f"""SELECT bool_or(hash = '{known.hash}') AND NOT bool_or(seq > {known.seq} AND kind = 'erase')
        FROM events WHERE seq >= {known.seq}"""
    )
    known = known if still_holds else _NONE
    names = session.rows(
        f"""SELECT content, text FROM contents c WHERE seq > {known.seq} AND {IS_A_SENTENCE}
        AND key IN (SELECT key FROM versions WHERE seq > {known.seq} AND kind = 'entity')"""
    )
    statements = ((content, statement(text)) for content, text in names)
    more = np.array([(content, hash(said.frame), hash(said.drift)) for content, said in statements], np.int64)
    _latest = _Marks(tip.seq, tip.hash, np.vstack([known.rows, more.reshape(-1, 3)]))
    return _latest
