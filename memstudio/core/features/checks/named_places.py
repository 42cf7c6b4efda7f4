"""The files and folders that a claim is about."""

import re
from pathlib import Path

from memstudio.core.features.checks.claim_terms import telling_parts, tokens_in
from memstudio.core.features.checks.code_words import MANIFEST
from memstudio.core.features.checks.references import folder_of
from memstudio.core.formats.tracked_text import TrackedText

_LABEL = re.compile(r"[\s*`]*(\w[\w /-]{1,40})[*`]*(?::| - )")
_MOST_NAMESAKES = 2
_LONGEST_NAME = 3


def subproject_of(repository: TrackedText, memory: Path | None) -> str:
    """The nearest folder above the memory that has a manifest. Empty for the top."""
    if not memory or repository.checkout not in memory.parent.parents:
        return ""
    inner = memory.relative_to(repository.checkout).as_posix()
    folders = (folder_of(name) for name in repository.files if MANIFEST.search(name))
    return max((folder for folder in folders if inner.startswith(folder)), key=len, default="")


def named_places(repository: TrackedText, claim: str, around: list[str]) -> dict[str, list[str]]:
    """By the claim's token, the files and folders that it may mean. Those in `around` come first."""
    every = [*repository.files, *(f"{folder}/" for folder in repository.folders)]
    named = {}
    for token in tokens_in(claim):
        name = token.removeprefix("@").strip("/")
        if "." in name or "/" in token or name.endswith("file") or ("-" in name and f"`{token}`" in claim):
            whole, ends = (name, f"{name}/"), (f"/{name}", f"/{name}/")
            ending = [place for place in every if place.endswith(ends)]
            inside = [place for place in ending if place.startswith(tuple(around))]
            if found := inside or [place for place in every if place in whole] or ending:
                named[token] = sorted(found, key=len)[:2]
    return named


def namesakes(files: list[str], claim: str) -> list[str]:
    """Files and folders that are called as something in it: `auth/`, or `rate_limit.py` for "rate limit".

    One everyday word is too little, unless it is in the claim's label or written as a name.
    """
    label = _LABEL.match(claim)
    marked = {word.lower() for word in re.findall(r"(?<=\W)[A-Z]\w+|(?<=`)\w+", claim)}
    marked |= {word.lower() for word in telling_parts(label[1] if label else "")}
    words = [part.lower() for part in telling_parts(claim)]
    by_name: dict[str, set[str]] = {}
    for file in files:
        parts = file.split("/")
        for depth, part in enumerate(parts, 1):
            name = re.sub(r"[\W_]", "", part.partition(".")[0]).lower().removesuffix("s")
            by_name.setdefault(name, set()).add("/".join(parts[:depth]) + "/" * (depth < len(parts)))
    found = []
    for count in range(_LONGEST_NAME, 0, -1):
        for at in range(len(words) - count + 1):
            places = by_name.get("".join(words[at : at + count]).removesuffix("s"), set())
            if (
                (count > 1 or words[at] in marked)
                and len(words[at]) > 1
                and len(places) <= _MOST_NAMESAKES + 1
            ):
                found += sorted(places, key=lambda place: (not place.endswith("/"), len(place), place))
    return list(dict.fromkeys(found))[:_MOST_NAMESAKES]
