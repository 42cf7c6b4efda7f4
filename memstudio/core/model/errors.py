"""The errors that a caller can act on. Each message names the cause, the place and the way out."""

from collections.abc import Iterable


class MemstudioError(Exception):
    """The base of every expected failure. Nothing was changed."""


class InputError(MemstudioError):
    """An argument is wrong, or a file cannot be read."""


class NotFoundError(InputError):
    """No record has that id or name."""


class RefusedError(MemstudioError):
    """A write was turned down, or a check failed. `code` says which rule did it."""

    def __init__(self, message: str, code: str = "refused") -> None:
        super().__init__(message)
        self.code = code


class ConflictError(RefusedError):
    """A record changed after it was read. Read it again, then decide."""

    def __init__(self, message: str, code: str = "conflict") -> None:
        super().__init__(message, code)


class RoleError(RefusedError):
    """A team's member may not do that. It says what would let them."""

    def __init__(self, message: str, roles: Iterable[str] = (), unlimited: bool = False) -> None:
        super().__init__(message, "role")
        self.roles = tuple(roles)
        """Any one of them is enough."""
        self.unlimited = unlimited
        """Whether they must also not be limited to compartments."""


class BusyError(MemstudioError):
    """Another process kept the workspace for too long. Safe to retry."""


class StorageError(MemstudioError):
    """The workspace or an export cannot be opened or written."""


class StoreDownError(StorageError):
    """A vector store or Redis cannot be used. Its cause may name hosts, so an agent is not told it."""


class MissingEventsError(StorageError):
    """The workspace lacks changes that were reported as saved. It stays shut until a person decides."""


class CancelledError(MemstudioError):
    """Raised by a progress callback to stop a job."""

    def __init__(self, message: str = "Cancelled. Nothing was changed.") -> None:
        super().__init__(message)
