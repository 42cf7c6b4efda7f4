"""Relations as arrays, and look-ups among sorted numbers."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from memstudio.core.features.suspicion.claim_signals import SignalKind, codes_of
from memstudio.core.features.suspicion.regression import Numbers


class Links(NamedTuple):
    keys: Numbers
    sources: Numbers
    verbs: Numbers
    targets: Numbers

    def only(self, chosen: NDArray[np.bool_] | Numbers | slice) -> "Links":
        return Links(*(column[chosen] for column in self))


def links_of(relations: pa.Table) -> Links:
    """The ends are keys, and the verbs hashes."""
    verbs = relations["type"].combine_chunks().dictionary_encode()
    codes = codes_of(SignalKind.VERB, verbs.dictionary.to_pylist())[np.asarray(verbs.indices, np.int64)]
    keys, sources, targets = (np.asarray(relations[name], np.int64) for name in ("key", "subject", "object"))
    return Links(keys, sources, codes, targets)


def places_or_end(known: Numbers, wanted: Numbers) -> Numbers:
    """Where each number is in the sorted `known`. One that is absent gets the place after the last."""
    places = np.searchsorted(known, wanted)
    return np.where(np.append(known, 0)[places] == wanted, places, len(known))


def scatter(keys: Numbers, among: int) -> Numbers:
    """Deals keys into groups, evenly even if they follow a pattern."""
    return (keys * 2246822519 >> 16) % among
