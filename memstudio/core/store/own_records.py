"""Records that the workspace keeps about itself: its settings, and the exports that it wrote."""

from typing import Any

import pyarrow as pa

from memstudio.core.model.bodies import decode_body
from memstudio.core.model.rows import LIVE
from memstudio.core.store.session import literal
from memstudio.core.store.view import View


def stored_settings(view: View) -> dict[str, Any]:
    found = view.session.rows(f"SELECT text, body FROM {_kept(view, 'setting')} ORDER BY key")
    return {key: decode_body(body)["value"] for key, body in found}


def setting_row(view: View, key: str) -> pa.Table:
    return view.session.table(f"FROM {_kept(view, 'setting')} WHERE text = {literal(key)}")


def exported_digests(view: View) -> set[str]:
    """The SHA-256 of every file that this workspace has exported."""
    digests = f"SELECT DISTINCT unnest(json_extract_string(body, '$.files.*')) FROM {_kept(view, 'export')}"
    return {digest for (digest,) in view.session.rows(digests)}


def _kept(view: View, kind: str) -> str:
    return f"""(
        SELECT r.*, c.text, c.body FROM {view.records} r JOIN contents c USING (content)
        WHERE r.kind = '{kind}' AND r.status = '{LIVE}'
    )"""
