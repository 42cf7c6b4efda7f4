"""Flags and suspicion as SQL, so that a list can be filtered and ranked by them."""

from memstudio.core.model.flags import HIDDEN_CHARACTERS
from memstudio.core.store.evidence import citations, has_citations
from memstudio.core.store.view import View

# What a claim's chance of quarantine is taken to be, and for how many decisions that guess counts.
_PRIOR_PLAIN = 0.1
_PRIOR_FLAGGED = 0.5
_PRIOR_WEIGHT = 10


def flagged_claims(view: View, among: str = "true") -> str:
    """SQL for the visible records with their words and their `flags`, each followed by a space.

    Narrow it with `among`, not afterwards: DuckDB would first test the words of every record.
    """
    placeholders = f"SELECT key FROM {view.records} WHERE role = 'placeholder'"
    tests = {
        "hidden_characters": " OR ".join(
            f"regexp_matches({words}, '{HIDDEN_CHARACTERS}')" for words in ("c.text", "c.type", "c.body")
        ),
        "placeholder_end": f"kind = 'relation' AND (subject IN ({placeholders}) OR object IN "
        f"({placeholders}))",
    }
    if has_citations(view.session):
        stale = f"SELECT subject FROM {citations(view.records)} WHERE verdict != 'verified'"
        tests["stale_evidence"] = f"approval != 'quarantined' AND r.key IN ({stale})"
    flags = " || ".join(f"if({test}, '{name} ', '')" for name, test in tests.items())
    return f"""(
        SELECT r.*, c.id, c.text, c.type, c.body, {flags} AS flags
        FROM (FROM {view.visible} WHERE {among}) r JOIN contents c USING (content)
    )"""


def scored_claims(view: View) -> str:
    """The same with `suspicion`: how often the author's claims, flagged or not, were quarantined."""
    prior = f"if(flags = '', {_PRIOR_PLAIN}, {_PRIOR_FLAGGED})"
    return f"""(
        WITH claims AS MATERIALIZED (
            SELECT * EXCLUDE (id, text, type, body) FROM {flagged_claims(view)} WHERE role = 'claim'
        ), rates AS (
            SELECT author, flags, count_if(approval = 'quarantined') AS quarantined,
                count_if(approval != 'unreviewed') AS decided
            FROM claims GROUP BY ALL
        )
        SELECT claims.*,
            ((quarantined + {_PRIOR_WEIGHT} * {prior}) / (decided + {_PRIOR_WEIGHT}))::DOUBLE AS suspicion
        FROM claims JOIN rates USING (author, flags)
    )"""
