"""What the names of a table's columns say about its rows."""

from collections import Counter
from collections.abc import Sequence

from memstudio.core.formats.property_graph import columns
from memstudio.core.formats.property_graph.parts import Part, Row, add_field
from memstudio.core.model.errors import InputError
from memstudio.core.model.ontology import fold
from memstudio.core.model.texts import quoted

EXPECTED = (
    "An edge table needs a header row such as “source, relation, target”, and a node table “id, label”."
)


def name_columns(part: Part, header: Sequence[str]) -> list[str]:
    """A distinct name for each. Two columns that could both be an end, the verb or the id are refused."""
    written = [name.strip() or f"column {place}" for place, name in enumerate(header, 1)]
    ends = columns.find_ends(tuple(written))
    rival = columns.find_rival_ends(tuple(written))
    if ends and rival and fold(rival[0]).startswith(columns.TRIPLE_ENDS):
        raise InputError(
            f"{part.path}: {columns.describe_rivals(ends, rival)} Rename a column of the pair that is not."
        )
    telling = (*map(fold, ends), *columns.VERB) if ends else (*columns.ID, *columns.NAME)
    for name, count in Counter(name.casefold() for name in written).items():
        if count > 1 and fold(name) in telling:
            raise InputError(f"{part.path}: {count} columns are named {quoted(name)}. Rename all but one.")
    names: dict[str, None] = {}
    for name in written:
        add_field(names, name, None)
    return list(names)


def rows_of(part: Part) -> list[Row]:
    """The list that this table's rows belong in."""
    return {columns.EDGES: part.edges, columns.OWN_NOTES: part.notes}.get(part.table or "", part.nodes)
