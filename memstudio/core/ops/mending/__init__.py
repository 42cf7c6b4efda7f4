"""The fixes for what the health checks find. Each fills one `Repair`, which becomes one event."""

from collections.abc import Callable

from memstudio.core.ops.mending import links, records, words
from memstudio.core.ops.mending.repair import Repair

MENDERS: dict[str, Callable[[Repair], None]] = {
    "point": links.point,
    "link": links.link,
    "respell": words.respell,
    "map": words.map_words,
    "describe": records.describe,
    "retire": records.retire,
    "rebase": records.rebase,
    "mint": records.mint,
    "revive": records.revive,
    "extend": records.extend,
}
