"""Bringing a copy up to its record. It appends, unless old words must go: then it is written anew."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from memstudio.core.model.progress import Progress
from memstudio.core.model.rows import Content
from memstudio.core.store import database
from memstudio.core.store.history import vouched_digests
from memstudio.core.store.session import Session
from memstudio.core.store.team.pages import Page, altered, append_page
from memstudio.core.store.team.withholding import digest_of_withheld

Fetch = Callable[[Session], Page]
"""Gives the page that follows what the session holds."""

Erased = list[tuple[Content, Content]]
"""Words as they were, and as an erasure has left them."""


def can_append(session: Session, page: Page) -> bool:
    """Not after an erasure or a change of access. An empty file is filled anew too, to check it whole."""
    if page.previous != session.tip.hash:
        return True  # appending says what is wrong
    is_first = not session.tip.seq and page.head
    return not (is_first or page.erasure) and page.withheld == digest_of_withheld(session)


def copy_anew(
    old: Session, draft: Path, fetch: Fetch, first: Page | None, progress: Progress
) -> tuple[Page, Erased]:
    """Leaves the whole history at `draft`. Gives the last page, and the old words that were erased."""
    while True:
        database.discard(draft)
        with closing(database.create_draft(draft)) as new:
            if page := _fill(new, fetch, first, progress):
                _require_continued(old, new)
                positions = new.bind(old.table("FROM positions"))
                new.execute(f"INSERT INTO positions FROM {positions}")
                new.begin_edition()
                new.execute("CHECKPOINT")
                return page, _words_erased(old, new)
        first = None


def _fill(new: Session, fetch: Fetch, first: Page | None, progress: Progress) -> Page | None:
    """None if an erasure or a change of access has overtaken it."""
    page, differing = first or fetch(new), dict[int, bytes]()
    erasure = page.erasure
    while True:
        if page.erasure > erasure or page.withheld != digest_of_withheld(new):
            return None
        progress("Copying the team's history", new.tip.seq, page.head)
        differing |= append_page(new, page, has_erased=True)
        new.unbind()
        if new.tip.seq >= page.head or not page.events:
            break
        page = fetch(new)
    vouched = vouched_digests(new)
    if any(vouched.get(number, (0, b""))[1] != digest for number, digest in differing.items()):
        raise altered("A text does not match its digest, and no erasure accounts for that.")
    unerased = new.among("content", sorted(vouched.keys() - differing.keys()))
    if new.value(f"SELECT 1 FROM contents WHERE {unerased} AND salt NOTNULL LIMIT 1"):
        raise altered("It still holds a text that was erased.")
    return page


def _require_continued(old: Session, new: Session) -> None:
    seq = old.tip.seq
    if seq and new.value(f"SELECT hash FROM events WHERE seq = {seq}") != old.tip.hash:
        raise altered(f"Its event {seq:,} is another one, or missing.")


def _words_erased(old: Session, new: Session) -> Erased:
    """An erased text has a new salt."""
    numbers = new.among("content", [*vouched_digests(new)])
    replaced = old.bind(new.table(f"FROM contents WHERE {numbers} AND key NOTNULL"))
    words = ", ".join(f"{side}.{name}" for side in "cn" for name in Content._fields)
    rows = old.rows(
        f"SELECT {words} FROM contents c JOIN {replaced} n USING (content) WHERE c.salt != n.salt"
    )
    half = len(Content._fields)
    return [(Content._make(row[:half]), Content._make(row[half:])) for row in rows]
