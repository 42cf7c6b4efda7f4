"""The lines of a manifest that declare the libraries which a claim names in plain words."""

import re
from collections.abc import Iterator

from memstudio.core.features.checks.code_words import MANIFEST
from memstudio.core.formats.tracked_text import TrackedText, lines_of

_DECLARED = re.compile(
    r"\s*(?:require |gem |\w+[ (]+[\"'][\w.-]+:|<PackageReference Include=)?[\"']?(@?[A-Za-z][\w./-]*+)"
    r"(?:\[[\w,-]*\])?[\"']?(?:[\s:=,{\"'^~<>]|[Vv]ersion)+v?\d"
)
_OWN_KEYS = ("version", "edition", "name", "port")
_MOST_MANIFESTS = 20
_LONGEST_NAME = 3


def dependencies_in(repository: TrackedText, claim: str) -> Iterator[tuple[str, int]]:
    """A file and a line for each, in the claim's order. "Tailwind CSS" finds `tailwindcss`."""
    words = re.findall(r"[A-Za-z][A-Za-z0-9]*", claim)
    declared: dict[str, tuple[str, int]] = {}
    manifests = sorted(filter(MANIFEST.search, repository.files), key=lambda name: name.count("/"))
    for manifest in manifests[:_MOST_MANIFESTS]:
        for number, line in enumerate(lines_of(repository.text(manifest)), 1):
            if (found := _DECLARED.match(line)) and found[1] not in _OWN_KEYS:
                name = re.sub(r"/(?:v\d+|core|client)$", "", found[1])
                # `@types/node` and `@sentry/react` are not Node and React.
                short = name if re.fullmatch(r"@[^/]+/\w+", name) else name.rpartition("/")[2]
                for each in (name, short):
                    declared.setdefault(re.sub(r"[\W_]", "", each).lower(), (manifest, number))
    for at, word in enumerate(words):
        runs = ["".join(words[at : at + count]).lower() for count in range(_LONGEST_NAME, 1, -1)]
        # Many libraries are named by an everyday word, such as `next` or `requests`.
        is_name = not word.islower() or re.search(rf"[`*]{word}[`*]|\b{word}\W{{1,4}}v?\d", claim)
        names = runs + [word.lower(), f"{word.lower()}css", f"{word.lower()}js"] * bool(is_name)
        if place := next(filter(None, map(declared.get, names)), None):
            yield place
