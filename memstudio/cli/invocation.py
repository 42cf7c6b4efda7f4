"""What every command shares: the workspace, `--json`, and how an error ends the run."""

from __future__ import annotations

import functools
import glob
import json
import os
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import click

from memstudio.cli.terminal import say, warn
from memstudio.core.folders import default_workspace, log_folder
from memstudio.core.model.errors import BusyError, InputError, MemstudioError, RefusedError, StorageError
from memstudio.core.model.systems import is_windows
from memstudio.core.model.team import OfflineError

if TYPE_CHECKING:
    from memstudio.core.model.flow_results import Impact
    from memstudio.core.model.results import Change
    from memstudio.core.workspace import Workspace

Handler = TypeVar("Handler", bound=Callable[..., Any])

FAILED = 1
WRONG_USAGE = 2
_INTERRUPTED = 130

dry_run_option = click.option("--dry-run", is_flag=True, help="Report what would happen, and change nothing.")
as_agent_option = click.option("--as-agent", metavar="NAME", help="Only what that agent may read.")
reason_option = click.option("--reason", default="", help="Kept with the decision.")


def option_group(*options: Callable[[Any], Any]) -> Callable[[Handler], Handler]:
    """Several options as one decorator. The help lists them in this order."""

    def add(handler: Handler) -> Handler:
        for option in reversed(options):
            handler = option(handler)
        return handler

    return add


def also_plain(*, required: bool = False, **metavars: str) -> Callable[[Handler], Handler]:
    """Lets options be given as plain arguments instead. These fill, in order, those that no flag gave."""

    def add(handler: Any) -> Any:
        @functools.wraps(handler)
        def run(plain: tuple[str, ...], **arguments: Any) -> None:
            empty = [name for name in metavars if arguments[name] in (None, ())]
            if len(plain) > len(empty):
                raise click.UsageError(
                    f"{plain[len(empty)]!r} is one argument too many. Quote a name with spaces."
                )
            if required and len(plain) < len(empty):
                raise click.UsageError(f"Missing argument {metavars[empty[len(plain)]]}.")
            for name, word in zip(empty, plain, strict=False):
                arguments[name] = word if arguments[name] is None else (word,)
            handler(**arguments)

        words = " ".join(metavars.values())
        return click.argument("plain", nargs=-1, metavar=words if required else f"[{words}]")(run)

    return add


def limit_option(default: int) -> Callable[[Handler], Handler]:
    return click.option(
        "--limit", type=click.IntRange(min=0), default=default, show_default=True, help="0 means all."
    )


@dataclass
class Invocation:
    path: Path | None = None
    user: str | None = None
    as_of: str | None = None
    as_json: bool = False
    tells_of_pending: bool = True
    catches_up: bool = True

    @functools.cached_property
    def workspace(self) -> Workspace:
        from memstudio.core.workspace import Workspace

        context = click.get_current_context()
        workspace = context.with_resource(Workspace(self.path, user=self.user))
        context.call_on_close(functools.partial(self._warn_of_pending, workspace, _stamp(workspace.path)))
        if self.catches_up and os.path.exists(f"{workspace.path}.follows"):  # noqa: PTH110, which never raises
            try:
                workspace.team.catch_up()
            except OfflineError:
                warn("warning: This copy is offline, and may be behind. `memstudio team status` says why.")
        return workspace if self.as_of is None else workspace.as_of(self.as_of)

    @property
    def served_path(self) -> Path:
        """The workspace's file, for a server that opens it itself."""
        if self.as_of is not None:
            raise click.UsageError("A workspace is always served as it is now. Leave out --as-of.")
        return (self.path or default_workspace()).expanduser().resolve()

    @property
    def has_links(self) -> bool:
        """Or projects, whose repositories are kept in the same file."""
        return _has_links(self.workspace.path)

    def place_of(self, claim: str) -> dict[str, Any]:
        """The `file` and `line` of a linked claim, and whether it is `in_file` now. Else empty."""
        place = self.workspace.links.place(claim) if self.has_links else None
        return {"file": place.path, "line": place.line, "in_file": place.is_in_file} if place else {}

    def _warn_of_pending(self, workspace: Workspace, before: object) -> None:
        if self.tells_of_pending and _has_links(workspace.path) and _stamp(workspace.path) != before:
            try:
                for problem in workspace.links.pending():
                    warn(f"warning: {problem} `memstudio sync` tries again.")
            except MemstudioError as error:
                warn(f"warning: {error}")

    @property
    def existing_workspace(self) -> Workspace:
        """For a check, which must not pass because of a mistyped path."""
        path = self.workspace.path
        try:
            path.stat()
        except FileNotFoundError:
            raise InputError(f"There is no workspace at {path} to check.") from None
        except OSError as error:
            raise StorageError(f"Cannot reach the workspace {path}: {error.strerror}.") from None
        return self.workspace

    def workspace_seen_by(self, agent: str | None) -> Workspace:
        return self.workspace if agent is None else self.workspace.view_as(agent)

    def answer(self, data: dict[str, Any], lines: Iterable[str], *, ok: bool = True) -> None:
        """Prints the one result in the form that was asked for."""
        if self.as_json:
            click.echo(json.dumps(data, indent=2, default=_as_json))
        else:
            for line in lines:
                say(line)
        if not ok:
            raise click.exceptions.Exit(FAILED)

    def answer_change(self, change: Change, *, ok: bool = True, **more: Any) -> None:
        data = {"changed": change.changed, "description": change.description, "seq": change.seq, **more}
        lines = [f"{change.description}.", *impact_lines(change.impact)]
        if change.id:
            data["id"] = change.id
        if change.flagged:
            data["flagged"] = change.flagged
        if change.impact:
            data["impact"] = impact_data(change.impact)
        self.answer(data, lines, ok=ok)

    def fail(self, message: str, code: str, status: int) -> NoReturn:
        for line in f"Error: {message}".split("\n"):
            warn(line)
        if self.as_json:
            click.echo(json.dumps({"error": {"code": code, "message": message}}, indent=2))
        raise click.exceptions.Exit(status)


def workspace_options(handler: Handler) -> Handler:
    """These are taken before the command and after it."""
    handler = _shared_option("--user", field="user", metavar="NAME", help="Act as user:NAME.")(handler)
    handler = _shared_option(
        "--as-of", field="as_of", metavar="WHEN", help="Read it as it was after that event, date or time."
    )(handler)
    return _shared_option(
        "-w", "--workspace", field="path", type=click.Path(path_type=Path), help="The workspace file."
    )(handler)


def runs(handler: Callable[..., None]) -> Callable[..., None]:
    """Makes a function that takes an `Invocation` first into a command's callback."""

    @workspace_options
    @_shared_option("--json", field="as_json", is_flag=True, help="Print one JSON object.")
    @functools.wraps(handler)
    def run(**arguments: Any) -> None:
        invocation = click.get_current_context().ensure_object(Invocation)
        try:
            if is_windows():
                arguments = {name: _expanded(value) for name, value in arguments.items()}
            handler(invocation, **arguments)
        except MemstudioError as error:
            invocation.fail(str(error), *_classify(error))
        except (KeyboardInterrupt, click.Abort):  # a prompt raises the second for Ctrl+C and Ctrl+D
            invocation.fail(
                "Interrupted. A change is saved whole or not at all.", "interrupted", _INTERRUPTED
            )
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            invocation.fail(f"memstudio hit a bug: {error!r}. {_log_traceback()}", "bug", FAILED)

    return run


def _expanded(value: Any) -> Any:
    """Windows' shells leave `~` and `*` in paths to the program. Brackets there are only letters."""
    if isinstance(value, Path):
        return Path(os.path.expanduser(value))  # noqa: PTH111, which never raises
    if not (isinstance(value, tuple) and all(isinstance(each, Path) for each in value)):
        return value
    paths: list[Path] = []
    for path in map(_expanded, value):
        matches = glob.glob(str(path).replace("[", "[[]"), recursive=True)  # noqa: PTH207
        paths += sorted(map(Path, matches)) or [path]
    return tuple(paths)


def given(**options: Any) -> dict[str, Any]:
    """The options that the person used."""
    return {name: value for name, value in options.items() if value is not None and value != ()}


def impact_data(impact: Impact) -> dict[str, Any]:
    return asdict(impact) | {"widens": impact.widens}


def impact_lines(impact: Impact | None) -> list[str]:
    return [f"  {'!' if widens else '-'} {line}" for line, widens in impact.sentences()] if impact else []


def _has_links(workspace: Path) -> bool:
    """Asked here, so that a workspace without links never loads their code."""
    return os.path.exists(f"{workspace}.links")  # noqa: PTH110, since Path's own raises if forbidden


def _stamp(workspace: Path) -> list[int]:
    """It differs after any write."""
    stamps = []
    for suffix in ("", ".wal", ".links"):
        with suppress(OSError):
            status = Path(f"{workspace}{suffix}").stat()
            stamps += [status.st_mtime_ns, status.st_size]
    return stamps


def _shared_option(*names: str, field: str, **attributes: Any) -> Callable[[Handler], Handler]:
    def remember(context: click.Context, _: click.Parameter, value: Any) -> None:
        if value not in (None, False):
            setattr(context.ensure_object(Invocation), field, value)

    return click.option(*names, expose_value=False, callback=remember, **attributes)


def _as_json(value: object) -> str:
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else str(value)


def _classify(error: MemstudioError) -> tuple[str, int]:
    match error:
        case RefusedError():
            return error.code, FAILED
        case BusyError():
            return "busy", FAILED
        case OfflineError():
            return "offline", FAILED
        case StorageError():
            return "storage", WRONG_USAGE
        case InputError():
            return "input", WRONG_USAGE
    return "failed", FAILED


def _log_traceback() -> str:
    log = log_folder() / "cli.log"
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a", encoding="utf-8", errors="backslashreplace") as file:
            traceback.print_exc(file=file)
    except OSError:
        return ""
    return f"The details are in {log}."
