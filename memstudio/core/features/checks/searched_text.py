"""The files in which lines are looked for."""

import re
from collections.abc import Sequence

from memstudio.core.formats.tracked_text import LARGEST_FILE, TrackedText, version_of

_MOST_BYTES = 40_000_000
_GENERATED = re.compile(
    r"(^|/)(node_modules|vendor|dist|third_party|__snapshots__|\.serena)/|[-.]lock(\.\w+)?$|(^|/)(go\.sum|LICENSE[^/]*)$"
    r"|\.pb\.\w+$|_pb2\.pyi?$|[._]generated\.|(^|/)repomix-output\."
    r"|(^|/)(locales?|i18n|l10n|translations|messages)/.*\.(json|ya?ml|arb)$"
    r"|\.(min\.\w+|map|svg|snap|csv|tsv|jsonl|ipynb|log|po|png|jpe?g|gif|ico|pdf|woff2?|ttf|zip|gz|wasm)$"
)


class SearchedText:
    """It keeps the files' text between searches, and reads again only those that have changed."""

    def __init__(self) -> None:
        self._read: dict[str, tuple[object, str]] = {}

    def read(self, repository: TrackedText, places: Sequence[str]) -> tuple[dict[str, str], list[str]]:
        """Each file's text in lower case, and notes on what was left out.

        Of a huge repository, `places` come first, then the top folders.
        """
        files, read, room, named = repository.files, {}, _MOST_BYTES, tuple(places)
        wanted = [
            n for n in files if files[n].st_size <= LARGEST_FILE and (n in named or not _GENERATED.search(n))
        ]
        for name in sorted(wanted, key=lambda name: (not name.startswith(named), name.count("/"))):
            if (room := room - max(files[name].st_size, 2000)) < 0:
                break
            version, known = version_of(files[name]), self._read.get(name)
            read[name] = known if known and known[0] == version else (version, repository.text(name).lower())
        self._read = read
        note = f"The repository is large, so only {len(read):,} of its {len(wanted):,} files were searched."
        return {name: text for name, (_, text) in read.items()}, [note] * (room < 0)
