"""Where each agent keeps its memory, in a person's home and in a repository. Nothing here writes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from memstudio.core.features.agents.client_config import applications_folder, config_text, read_config
from memstudio.core.features.links.model import Mode
from memstudio.core.formats.git import is_inner, run_git

MOVED_BY = {
    "CLAUDE_CONFIG_DIR": ".claude",
    "CODEX_HOME": ".codex",
    "GEMINI_CLI_HOME": ".",
    "SERENA_HOME": ".serena",
    "HERMES_HOME": ".hermes",
    "OPENCLAW_STATE_DIR": ".openclaw",
    "OPENCLAW_WORKSPACE_DIR": ".openclaw/workspace",
    "BASIC_MEMORY_CONFIG_DIR": ".basic-memory",
}
"""The environment variables that move a system's folder, with where it lies in the home otherwise."""
CLAUDE_CODE = "Claude Code"
OFFICIAL_SERVER = "MCP memory server"
_INSTRUCTIONS = "Instructions"
_AT_ANY_DEPTH = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_IN_A_REPOSITORY = {
    CLAUDE_CODE: (".claude/agent-memory/*", ".claude/agent-memory-local/*"),
    "Serena": (".serena/memories",),
    "Cline or Roo": ("memory-bank",),
    "Jules": (".[jJ]ules",),
    _INSTRUCTIONS: (*_AT_ANY_DEPTH, "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules", ".cursor/rules"),
}
# Its configuration is JSON5, in which a key needs no quotes.
_OPENCLAW_WORKSPACE = re.compile(r"""\bworkspace["']?\s*:\s*["']([^"'\n]+)""")


class Spot(NamedTuple):
    """A place where a memory may be."""

    path: Path
    system: str
    mode: Mode = "normal"


def folder_of(variable: str) -> Path:
    return named_path(os.environ.get(variable)) or Path.home() / MOVED_BY[variable]


def named_path(value: Any) -> Path | None:
    """A setting's value, if it is an absolute path or starts at the home."""
    if not isinstance(value, str) or not value.isprintable():
        return None
    path = Path(os.path.expanduser(value))  # noqa: PTH111, since Path's own raises for an unknown user
    return path if path.is_absolute() else None


def matching(folder: Path, pattern: str) -> list[Path]:
    try:
        return sorted(folder.glob(pattern))
    except OSError:
        return []


def table_in(document: dict[str, Any], key: str) -> dict[str, Any]:
    value = document.get(key)
    return value if isinstance(value, dict) else {}


def personal_spots() -> Iterator[Spot]:
    """Those that belong to no one repository."""
    claude, codex, hermes = map(folder_of, ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "HERMES_HOME"))
    yield from moved_auto_memory(claude / "settings.json")
    yield from (Spot(path, CLAUDE_CODE) for path in matching(claude, "agent-memory/*"))
    gemini = folder_of("GEMINI_CLI_HOME") / ".gemini"
    for path in (claude / "CLAUDE.md", claude / "rules", codex / "AGENTS.md", gemini / "GEMINI.md"):
        yield Spot(path, _INSTRUCTIONS)
    yield Spot(folder_of("SERENA_HOME") / "memories", "Serena")
    # Codex writes these anew from a database, which would bring back whatever was taken out.
    yield Spot(codex / "memories", "Codex", "read-only")
    for path in (hermes / "memories", *matching(hermes, "profiles/*/memories")):
        yield Spot(path, "Hermes")
    for workspace in _openclaw_workspaces():
        yield from (Spot(workspace / name, "OpenClaw") for name in ("MEMORY.md", "memory"))
    yield from _vaults()


def repository_spots(folder: Path) -> Iterator[Spot]:
    for system, patterns in _IN_A_REPOSITORY.items():
        yield from (Spot(path, system) for pattern in patterns for path in matching(folder, pattern))
    for index in (path for place in (".", "*", "docs/*") for path in matching(folder, f"{place}/index.md")):
        if re.match(r"---\s.*?^okf_version:", config_text(index)[:1000], re.DOTALL | re.MULTILINE):
            yield Spot(index.parent, "Open Knowledge Format")
    if matching(folder, ".git"):
        # Git's index answers at once, where a walk would go through every dependency and build.
        names = (f"--exclude={name}" for name in _AT_ANY_DEPTH)
        listed = run_git(folder, "ls-files", "-z", "--cached", "--ignored", *names, patience=2) or b""
        for name in filter(is_inner, os.fsdecode(listed).split("\0")):
            yield Spot(folder / name, _INSTRUCTIONS)


def moved_auto_memory(settings: Path) -> Iterator[Spot]:
    """It must hold the index, so that a repository's settings cannot offer just any folder."""
    folder = named_path(read_config(settings).get("autoMemoryDirectory"))
    if folder and matching(folder, "MEMORY.md"):
        yield Spot(folder, CLAUDE_CODE)


def _openclaw_workspaces() -> Iterator[Path]:
    yield folder_of("OPENCLAW_WORKSPACE_DIR")
    for state in (folder_of("OPENCLAW_STATE_DIR"), *matching(Path.home(), ".openclaw-*")):
        yield from matching(state, "workspace*")
        yield from filter(
            None, map(named_path, _OPENCLAW_WORKSPACE.findall(config_text(state / "openclaw.json")))
        )


def _vaults() -> Iterator[Spot]:
    settings = platformdirs.user_config_path(roaming=True)
    for folder in (folder_of("BASIC_MEMORY_CONFIG_DIR"), settings / "basic-memory"):
        for entry in table_in(read_config(folder / "config.json"), "projects").values():
            if path := named_path(entry.get("path") if isinstance(entry, dict) else entry):
                yield Spot(path, "Basic Memory")
    yield Spot(Path.home() / "basic-memory", "Basic Memory")
    for entry in table_in(
        read_config(applications_folder() / "obsidian" / "obsidian.json"), "vaults"
    ).values():
        if isinstance(entry, dict) and (path := named_path(entry.get("path"))):
            yield Spot(path, "Obsidian", "read-only")  # mostly a person's own notes
