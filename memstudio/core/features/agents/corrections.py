"""Telling an agent that it has proposed again what a person corrected."""

from collections.abc import Iterator

import numpy as np

from memstudio.core.features.agents.edits.call import AgentCall
from memstudio.core.model.strings import quoted
from memstudio.core.store.corrections import read_corrections
from memstudio.core.text.rewordings import Correction, Corrections


class KnownCorrections:
    def __init__(self) -> None:
        self._listed: list[Correction] = []
        self._corrections = Corrections([])

    def notes_on(self, call: AgentCall) -> Iterator[str]:
        if (listed := read_corrections(call.view)) is not self._listed:
            self._listed, self._corrections = listed, Corrections(listed)
        for claim in call.wordings() if self._corrections else ():
            if told := next((e for e in self._corrections.undone_by(claim) if _may_know(call, e)), None):
                now = told.current.line
                call.quoted.append(told.current.key)
                yield f"A person has corrected {quoted(claim.line)}. The memory now says: “{now}”"


def _may_know(call: AgentCall, correction: Correction) -> bool:
    """Not of restricted words either, which it could otherwise find by guessing."""
    keys = [correction.current.key, *filter(None, [correction.former.home, correction.former.target])]
    if not correction.former.home and correction.former.key != correction.current.key:
        return False  # nothing tells any more who could see that entity
    return not correction.was_restricted and len(call.policy.visible(np.array(keys))) == len(keys)
