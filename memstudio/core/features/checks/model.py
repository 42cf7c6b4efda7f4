"""What the checks return."""

from dataclasses import dataclass
from pathlib import Path

CODES = {
    "moved": "It names a file or folder that has moved.",
    "deleted": "It names a file or folder that was deleted.",
    "script_gone": "It names a script that the project no longer has.",
    "symbol_gone": "It names an identifier that the code no longer has.",
    "broken_link": "An index lists a file that does not exist.",
    "over_limit": "An index is longer than its agent loads.",
    "secret": "It seems to hold a password, key or token.",
    "hidden_characters": "It holds invisible or direction-changing characters.",
}


@dataclass(frozen=True)
class Finding:
    code: str
    """One of `CODES`."""
    subject: str
    """The path, script or identifier as the memory writes it. Never a secret."""
    message: str
    commit: str | None = None
    """The commit that took it away. None while that change is not committed."""
    now: str | None = None
    """Where a path moved to, from the top of the repository, or a script's new name."""


@dataclass(frozen=True, kw_only=True)
class FileFinding(Finding):
    file: Path
    line: int


@dataclass(frozen=True)
class CheckReport:
    findings: list[FileFinding]
    files: list[Path]
    """The memory files that were read."""
    repository: Path
    notes: list[str]
    """What could not be checked, and why."""

    @property
    def ok(self) -> bool:
        return not self.findings


@dataclass(frozen=True)
class CheckSummary:
    """Of a workspace's claims."""

    repositories: int
    claims: int
    stale_references: int
    changed_lines: int
    """These two count the claims that have that flag."""
    is_different: bool
    """The flags are not those of the check before, so whatever shows them should read again."""
    notes: list[str]
    """What could not be checked, and why."""
