"""What the random runs share."""

import os
from contextlib import contextmanager, suppress

import pytest

from memstudio.core.formats import file_swap
from memstudio.core.formats.file_swap import FileSwap
from memstudio.core.store.commit import Commit
from memstudio.core.store.link_state import LinkState

SEEDS = range(int(os.environ.get("MEMSTUDIO_THOROUGH") or 1) * 2)
WORDS = "amber birch cedar delta ember fjord grove heron inlet jetty knoll larch marsh north otter".split()  # noqa: SIM905
STEPS = [
    (LinkState, "intend"),
    (LinkState, "save_file"),
    (Commit, "apply"),
    *((FileSwap, name) for name in ("prepare", "carry_out", "_exchange", "finish", "clean_up")),
    (os, "link"),
]


class Killed(BaseException):
    pass


def mishap(chance, agent_writes):
    step, passed = chance.choice(STEPS), chance.choice([0, 0, 1, 2])
    comes_after, kills, is_old_disk = (chance.random() < share for share in (0.5, 0.6, 0.3))
    return mishap_at(*step, passed, comes_after, None if kills else agent_writes, is_old_disk)


@contextmanager
def mishap_at(owner, name, passed, comes_after, agent_writes, is_old_disk=False):
    """The agent's write, or else a kill, before or after a step that saves something."""
    real, calls, kills = getattr(owner, name), [passed], agent_writes is None
    is_dead = []

    def step(*arguments):
        calls[0] -= 1
        result = real(*arguments) if comes_after or calls[0] != -1 else None
        if calls[0] == -1 and kills:
            is_dead.append(True)
            raise Killed
        if calls[0] == -1:
            agent_writes()
            result = result if comes_after else real(*arguments)
        return result

    def finish(swap):
        if is_dead:  # a killed process runs no `finally`
            raise Killed
        return finishing(swap)

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        patch.setattr(owner, name, step)
        finishing = FileSwap.finish
        patch.setattr(FileSwap, "finish", finish)
        if is_old_disk:
            patch.setattr(file_swap, "_exchange_at_once", lambda *_: False)
        yield
