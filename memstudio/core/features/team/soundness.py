"""Whether an edit from another computer is well formed. The history is forever, and every copy reads it."""

import re
import zlib
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from memstudio.core.features.audit.model import GROUP_OF
from memstudio.core.features.team import reads
from memstudio.core.features.team.shapes import SHAPES, Shape, read_case, read_file
from memstudio.core.model.actors import parse_actor
from memstudio.core.model.bodies import decode_body
from memstudio.core.model.chain import SALT_BYTES, content_digests
from memstudio.core.model.columns import equals
from memstudio.core.model.errors import InputError, MemstudioError, RefusedError
from memstudio.core.model.rows import CONTENT_COLUMNS, LIVE, RETIRED, VOID, Content, Keys
from memstudio.core.model.settings import parse_setting
from memstudio.core.model.vocabulary import KINDS
from memstudio.core.store.edit import Edit
from memstudio.core.store.event_sentences import describe_event
from memstudio.core.store.view import View

_NOT_SENT = ("refusal", "recovery", "erase", "propose")
"""Only the server makes these."""
_RECORDS_OF = {"export": "export", "reinforce": "reinforcement"} | dict.fromkeys(
    ("snapshot", "backup", "case"), "copy"
)
"""Readers take these events to change nothing else, and these records to come from no other event."""
_NAMED = ("compartment", "actor", "setting", "filter", "query")
_WORD = re.compile(r"[\w .+-]{0,64}")
_WORDED_DETAILS = ("noun", "fix", "permeability", "tool", "sync", "seal")
_STATED = ("claim", "bookkeeping")
_MOST_DETAILS = 30
_FEW_ROWS = 4
_TIMES = ("created", "updated", "expires", "lapses")
_EARLIEST, _LATEST = -62_135_596_800_000_000, 253_402_300_799_999_999
"""The years 1 to 9999, which Python can show."""


def require_numbered(view: View, edit: Edit) -> None:
    """Everything that the edit names is in it or in the workspace. Look at no row before this holds."""
    tip, rows = view.session.tip, pa.concat_tables([edit.after, edit.created])
    for table, name in ((edit.contents, "content"), (edit.created, "key")):
        if not np.array_equal(table[name].to_numpy(), -np.arange(1, len(table) + 1)):
            _malformed(f"its new {name} numbers do not count down from -1")
    keys = edit.after["key"]
    if edit.before["key"] != keys or keys.null_count or len(keys.unique()) < len(keys):
        _malformed("its rows before and after do not pair up")
    for table, names, new, last in (
        (edit.after, ["key"], 0, tip.key),
        (rows, ["subject", "object"], len(edit.created), tip.key),
        (rows, CONTENT_COLUMNS, len(edit.contents), tip.content),
    ):
        numbers = numbers_in(table, *names)
        if len(numbers) and (numbers[0] < -new or numbers[-1] > last or 0 in numbers):
            _malformed("it names a record or a text that does not exist")
    about = edit.detail.get("about")
    if about is not None and not (
        type(about) is int and about and -len(edit.contents) <= about <= tip.content
    ):
        _malformed("it is about a text that does not exist")
    if edit.is_empty:
        _malformed("it changes nothing")


def require_sound(view: View, edit: Edit) -> None:
    """`edit.before` holds the rows as they really are."""
    rows = pa.concat_tables([edit.after, edit.created])
    _require_event(edit)
    _require_digests(edit.contents)
    _require_states(edit, rows)
    _require_ends(view, edit)
    pointers = (edit.before[name] != edit.after[name] for name in CONTENT_COLUMNS)
    if not (edit.contents or edit.created or any(pointers) or edit.kinds.intersection(_NAMED)):
        return  # as for most decisions
    _require_own_words(view, edit, rows)
    try:
        _require_readable(view, edit, rows)
    except (ValueError, TypeError, KeyError, AttributeError, zlib.error, MemstudioError) as error:
        raise InputError(
            "The edit is malformed: one of its records has fields that cannot be read."
        ) from error
    _require_free_names(view, edit, rows)


def numbers_in(rows: pa.Table, *columns: str) -> Keys:
    """Sorted, and each once."""
    return np.unique(np.concatenate([rows[name].drop_null().to_numpy() for name in columns]))


def forged(what: str) -> RefusedError:
    return RefusedError(f"The edit was refused, and nothing was changed: {what}.", "forged")


def _malformed(fault: str) -> NoReturn:
    raise InputError(f"The edit is malformed: {fault}.")


def _require_event(edit: Edit) -> None:
    if edit.kind not in GROUP_OF or edit.kind in _NOT_SENT:
        _malformed("no member can make that kind of event")
    if len(edit.detail) > _MOST_DETAILS or not all(map(_is_plain, edit.detail, edit.detail.values())):
        _malformed("an event's details are counts and short words")
    if edit.target is not None:
        _malformed("only an undo or a redo has a target")
    only = _RECORDS_OF.get(edit.kind)
    if edit.kinds != {only} if only else edit.kinds & {"export", "copy"}:
        _malformed("its records do not fit its kind")
    if only in ("export", "copy") and (edit.after or edit.detail.get("about") != -1):
        _malformed("it does not name the file that it wrote")
    try:
        describe_event(edit.kind, edit.detail, "about" if "about" in edit.detail else None)
    except (ValueError, TypeError, KeyError, AttributeError):
        _malformed("its details do not fit its kind")


def _is_plain(name: str, value: object) -> bool:
    """An event can never be erased, so it must have no room for a claim's words."""
    if name in _WORDED_DETAILS:
        return isinstance(value, str) and bool(_WORD.fullmatch(value))
    if isinstance(value, bool) and name in ("claims", "implied"):
        return False
    return bool(_WORD.fullmatch(name)) and isinstance(value, int) and (name == "about" or 0 <= value < 2**30)


def _require_digests(contents: pa.Table) -> None:
    if not contents:
        return
    if any(contents[name].null_count for name in (*Content._fields, "salt", "digest")):
        _malformed("one of its texts is incomplete")
    if pc.binary_length(contents["salt"]).unique().to_pylist() != [SALT_BYTES]:
        _malformed("one of its salts has the wrong length")
    if content_digests(contents) != contents["digest"].to_pylist():
        raise forged("a text does not match its digest")


def _require_states(edit: Edit, rows: pa.Table) -> None:
    if edit.before["kind"] != edit.after["kind"]:
        _malformed("a record cannot change its kind")
    is_bookkeeping = [
        equals(side["role"], "bookkeeping").fill_null(False) for side in (edit.before, edit.after)
    ]
    if is_bookkeeping[0] != is_bookkeeping[1]:
        _malformed("a record cannot change its role")
    present = {name: rows[name].is_valid() for name in ("content", "origin", "inference", "permeability")}
    for row in distinct(rows, ["kind", "role", "status", "approval", "author"], present):
        kind, role, author = row["kind"], row["role"], row["author"]
        if kind not in SHAPES:
            raise forged("it makes a kind of record that this server does not know")
        if kind in KINDS:
            is_placeholder = (kind, role, row["approval"]) == ("entity", "placeholder", "unreviewed")
            is_possible = row["approval"] and row["inference"] and (role in _STATED or is_placeholder)
        else:
            is_possible = not (role or row["approval"] or row["permeability"])
            is_possible &= row["origin"] == (kind == "citation")
        if not is_possible or row["status"] not in (LIVE, RETIRED, VOID):
            _malformed("a record has an impossible state")
        if (SHAPES[kind].needs_words and not row["content"]) or parse_actor(author or "", "user") != author:
            _malformed("a record lacks its words or its author")
    moments = numbers_in(rows, *_TIMES)
    if len(moments) and not _EARLIEST <= moments[0] <= moments[-1] <= _LATEST:
        _malformed("a record has an impossible time")


def _require_own_words(view: View, edit: Edit, rows: pa.Table) -> None:
    """Or one record could show another's words, and an erasure would miss them."""
    written = numbers_in(rows, "key")
    if not np.isin(numbers_in(edit.contents, "key"), written).all():
        _malformed("it adds words to a record that it does not write")
    pointers = _repointed(edit, "content").select(["content", "key"]).drop_null()
    contents, keys = (column.to_numpy() for column in pointers.columns)
    is_new = contents < 0
    old = reads.contents_numbered(view, contents[~is_new])
    owners = dict(zip(old["content"].to_pylist(), old["key"].to_pylist(), strict=True))
    new_owners = edit.contents["key"].fill_null(0).to_numpy()[-contents[is_new] - 1]
    if (new_owners != keys[is_new]).any() or [*map(owners.get, contents[~is_new])] != keys[~is_new].tolist():
        _malformed("a record points at another's words")
    shared = _repointed(edit, "origin").filter(pc.field("kind") != "citation")
    notes = np.union1d(numbers_in(shared, "origin"), numbers_in(_repointed(edit, "reason"), "reason"))
    cited = numbers_in(_repointed(edit, "origin").filter(pc.field("kind") == "citation"), "origin")
    if (
        _words(view, edit, notes)["key"].null_count < len(notes)
        or _words(view, edit, cited)["key"].null_count
    ):
        _malformed("a record points at another's words")


def _repointed(edit: Edit, column: str) -> pa.Table:
    return pa.concat_tables([edit.after.filter(differs(edit, column)), edit.created])


def _words(view: View, edit: Edit, numbers: Keys) -> pa.Table:
    """Those contents, from the edit or from the workspace, in no order."""
    new = edit.contents.take(-numbers[numbers < 0] - 1)
    return pa.concat_tables([new, reads.contents_numbered(view, numbers[numbers > 0])])


def _require_free_names(view: View, edit: Edit, rows: pa.Table) -> None:
    """A limited member cannot see which are taken."""
    live = rows.filter(equals(rows["status"], LIVE))
    written = edit.after["key"].to_numpy()
    claims = edit.contents.filter(
        pc.is_in(edit.contents["content"], live["content"].filter(equals(live["role"], "claim")))
    )
    ids = pc.utf8_lower(claims["id"])
    if claims and (len(ids.unique()) < len(ids) or reads.taken_id(view, claims, written)):
        raise RefusedError("The edit gives a claim an id that another has. Nothing was changed.", "exists")
    for kind in edit.kinds.intersection(_NAMED):
        own = _words(view, edit, numbers_in(live.filter(equals(live["kind"], kind)), "content"))
        names = own["text"].to_pylist()
        if len({*names}) < len(names) or {*names} & reads.names_of(view, kind, written):
            raise RefusedError(f"Another {kind} has that name. Nothing was changed.", "exists")


def _require_ends(view: View, edit: Edit) -> None:
    moved = edit.after.filter(differs(edit, "subject", "object"))
    rows = pa.concat_tables([moved, edit.created])
    if not rows:
        return
    ends = numbers_in(rows, "subject", "object")
    known = pa.concat_tables([reads.present_rows(view, ends[ends > 0]), edit.created])
    kinds = {end: known["kind"].take(pc.index_in(rows[end], known["key"])) for end in ("subject", "object")}
    for row in distinct(rows, ["kind"], kinds):
        shape = SHAPES[row["kind"]]
        if row["subject"] not in shape.subject or row["object"] not in shape.object:
            _malformed(f"a record of the kind {row['kind']} rests on the wrong kind of record")


def _require_readable(view: View, edit: Edit, rows: pa.Table) -> None:
    contents = edit.contents
    kinds = rows["kind"].take(pc.index_in(contents["key"], rows["key"]))
    for row in distinct(contents, ["body"], {"kind": kinds}):
        (SHAPES[row["kind"]] if row["kind"] else Shape()).read(view, row["body"])
    for setting in contents.filter(equals(kinds, "setting")).to_pylist():
        parse_setting(setting["text"], decode_body(setting["body"])["value"])
    for copy in contents.filter(equals(kinds, "copy")).to_pylist():
        if copy["type"] != edit.kind:
            raise ValueError
        if edit.kind == "case":
            read_case(view, copy["body"])
    imported = _repointed(edit, "origin").filter(pc.field("kind") != "citation")
    for body in _words(view, edit, numbers_in(imported, "origin"))["body"].to_pylist():
        read_file(view, body)


def distinct(rows: pa.Table, columns: list[str], marks: dict[str, pa.Array]) -> list[dict[str, Any]]:
    """A million rows come down to a few cases."""
    table = pa.table({name: rows[name] for name in columns} | marks)
    if len(table) <= _FEW_ROWS:  # grouping them would cost more than judging each
        return list(table.to_pylist())
    return list(table.group_by(table.column_names, use_threads=False).aggregate([]).to_pylist())


def differs(edit: Edit, *columns: str) -> pa.Array:
    """For each changed record, whether any of those columns changes."""
    found = np.zeros(len(edit.after), np.bool_)
    for name in columns:
        old, new = edit.before[name], edit.after[name]
        if old != new:
            found |= pc.not_equal(old, new).fill_null(pc.xor(old.is_null(), new.is_null())).to_numpy()
    return pa.array(found, pa.bool_())
