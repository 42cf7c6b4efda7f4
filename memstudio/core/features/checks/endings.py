"""Files and their folders, found by how they end, since a claim seldom gives the whole path."""

import fnmatch
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from memstudio.core.features.checks.references import MODULES


class Endings:
    def __init__(self, files: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self.all: dict[str, None] = {}
        self.like = cache(self._search)
        for file in files:
            path, name = file, posixpath.basename(file)
            stem, suffix = posixpath.splitext(name)
            if suffix in MODULES:
                self._by_name[stem].append(file)
            while name and path not in self.all:
                self.all[path] = None
                self._by_name[name].append(path)
                folder = posixpath.dirname(path.rstrip("/"))
                path, name = f"{folder}/", posixpath.basename(folder)

    def _search(self, name: str) -> list[str]:
        """An import leaves out the suffix, so `lib/api` also finds `src/lib/api.ts`."""
        if "*" in name:
            pattern = name.replace("[", "[[]").replace("**/", "*")
            matches = re.compile(fnmatch.translate(f"*/{pattern}")).match
            fixed = max(pattern.replace("[[]", "*").split("*"), key=len)
            return [path for path in self.all if fixed in f"/{path}" and matches(f"/{path}".rstrip("/"))]
        return [
            path
            for path in self._by_name.get(posixpath.basename(name), ())
            if f"/{path}".rstrip("/").endswith(f"/{name}")
            or posixpath.splitext(f"/{path}")[0].endswith(f"/{name}")
        ]
