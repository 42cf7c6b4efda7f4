"""The command line: a module for each group of commands. None loads the database or Qt until it runs."""

import gc
import io
import sys

from memstudio.cli import (
    audit,
    batches,
    claims,
    compartments,
    consolidating,
    contradictions,
    datasets,
    duplicates,
    envelopes,
    exports,
    flow,
    health,
    history,
    ledger,
    mcp,
    merging,
    overlays,
    paths,
    querying,
    recall,
    review,
    search,
    settings,
    snapshots,
    window,
)
from memstudio.cli.root import root

# At the default of 700, collecting while the libraries load takes a quarter of the start.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

for _module in (
    datasets,
    exports,
    envelopes,
    snapshots,
    health,
    review,
    batches,
    duplicates,
    contradictions,
    merging,
    consolidating,
    paths,
    search,
    querying,
    claims,
    compartments,
    flow,
    recall,
    ledger,
    overlays,
    mcp,
    history,
    audit,
    settings,
    window,
):
    for _command in _module.COMMANDS:
        root.add_command(_command)


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                errors="backslashreplace"
            )  # a terminal that cannot show a name still shows the rest
    root(prog_name="memstudio")
