"""Runs every gate on an envelope, a dataset or a folder of datasets, one file at a time."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memstudio.core.formats.kglite.chunk import fail_hash
from memstudio.core.formats.kglite.dataset import Dataset
from memstudio.core.formats.kglite.envelope import Content, Envelope, Identity, open_envelope
from memstudio.core.formats.kglite.files import (
    Listing,
    Location,
    describe_wrapping,
    holds_envelope,
    list_files,
)
from memstudio.core.formats.kglite.layout import CHUNKS_FOLDER
from memstudio.core.model.envelopes import Fault, Validation
from memstudio.core.model.errors import InputError
from memstudio.core.model.gc_pause import gc_paused
from memstudio.core.model.graph import DEFAULT_LIMITS, Limits
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.strings import printable

_NEVER_AN_ERROR = frozenset({"oversized_item"})
"""No writer could avoid these, so even a strict check only warns."""


@dataclass
class Findings:
    """Datasets, their chunks and their envelopes, each envelope with its own hashes and faults."""

    datasets: list[Dataset] = field(default_factory=list)
    strays: list[Envelope] = field(default_factory=list)
    """Files that cannot be read, or do not say which dataset they belong to."""
    errors: list[Fault] = field(default_factory=list)
    warnings: list[Fault] = field(default_factory=list)
    """Like `errors`, about the folder rather than an envelope."""
    documents: dict[Location, dict[str, Any]] = field(default_factory=dict)
    """Each envelope's JSON, if that was asked for."""
    alone: bool = False
    """One envelope was picked out of its dataset."""

    def summarise(self, *, strict: bool) -> Validation:
        envelopes = self.strays + [envelope for dataset in self.datasets for envelope in dataset.envelopes]
        errors = self.errors + [fault for envelope in envelopes for fault in envelope.errors]
        warnings = self.warnings + [fault for envelope in envelopes for fault in envelope.warnings]
        if strict:
            errors += [fault for fault in warnings if fault.code not in _NEVER_AN_ERROR]
            warnings = [fault for fault in warnings if fault.code in _NEVER_AN_ERROR]
        return Validation(len(envelopes), errors, warnings, [dataset.name for dataset in self.datasets])


def is_dataset(path: Path) -> bool:
    """Whether `path` is for this format to read: any folder, or a file that holds an envelope."""
    try:
        return path.is_dir() or (path.is_file() and holds_envelope(str(path)))
    except OSError:
        return False


def validate(
    path: Path, *, strict: bool = False, limits: Limits = DEFAULT_LIMITS, progress: Progress = silent
) -> Validation:
    """Every fault of an envelope, a dataset (its folder or its index) or a folder of datasets."""
    return inspect(path, limits=limits, progress=progress).summarise(strict=strict)


@gc_paused()
def inspect(path: Path, *, limits: Limits, progress: Progress, keep_documents: bool = False) -> Findings:
    inspector = _Inspector(limits, progress, keep_documents)
    shown = printable(str(path))
    try:
        if path.is_dir():
            inspector.read_folder(list_files(path))
        elif path.is_file():
            path.open("rb").close()
            inspector.read_file(path)
        elif not path.exists():
            raise InputError(f"{shown} does not exist. Give a dataset's folder, or an envelope's file.")
    except OSError as error:
        raise InputError(f"{shown} cannot be read: {error.strerror}.") from error
    found = inspector.found
    if not (found.datasets or found.strays):
        _refuse_wrapped(path)
        hint = "".join(f" {fault.file}: {fault.message}" for fault in (found.errors + found.warnings)[:1])
        raise InputError(
            f"{shown} holds no KG-Lite envelope.{hint} Give the folder that has SET.index.json and chunks."
        )
    return found


def _refuse_wrapped(path: Path) -> None:
    """Raises if the file, or one in the folder, would be an envelope but for what surrounds it."""
    for file in [Path(each.path) for each in list_files(path).files] if path.is_dir() else [path]:
        with suppress(OSError):
            if file.is_file() and (cause := describe_wrapping(file)):
                raise InputError(f"{printable(str(file))}: {cause}")


def folder_of(path: Path) -> Path:
    """The folder from which an inspection of `path` names its files."""
    return path.resolve() if path.is_dir() else path.resolve().parent


class _Inspector:
    def __init__(self, limits: Limits, progress: Progress, keep_documents: bool) -> None:
        self.found = Findings()
        self._limits = limits
        self._progress = progress
        self._keep_documents = keep_documents
        self._datasets: dict[tuple[tuple[str, ...], str, str], Dataset] = {}

    def read_file(self, path: Path) -> None:
        if (opened := open_envelope(Location(str(path), (), path.name), self._limits)) is None:
            return
        identity = opened[0].identity
        if identity and identity.chunk_type == "index":
            self._read_around_index(path.resolve().parent, identity)
            return
        self._add(*opened)
        self.found.alone = True
        for dataset in self._datasets.values():
            dataset.finish_alone()
            self.found.datasets.append(dataset)

    def _read_around_index(self, folder: Path, index: Identity) -> None:
        """The folder may hold much else, so only this index's dataset is reported."""
        listing = list_files(folder, depth=1)
        listing.closed = [closed for closed in listing.closed if closed[0].name in ("", CHUNKS_FOLDER)]
        listing.links_out = [link for link in listing.links_out if not link.home]
        self.read_folder(listing)
        ours = ((), index.set_id, index.set_version)
        self.found.datasets = [dataset for key, dataset in self._datasets.items() if key == ours]
        self.found.strays = [stray for stray in self.found.strays if not stray.location.home]

    def read_folder(self, listing: Listing) -> None:
        for folder, error in listing.closed:
            message = f"The folder cannot be read: {error.strerror}."
            self.found.errors.append(Fault(folder.file or ".", "unreadable", message))
        for link in listing.links_out:
            if link.is_named_like_envelope or link.name == CHUNKS_FOLDER:
                message = "This is a link that leads out of the folder; it was not followed."
                self.found.warnings.append(Fault(link.file, "outside_folder", message))
        for done, location in enumerate(listing.files):
            self._progress("Checking envelopes", done, len(listing.files))
            if opened := open_envelope(location, self._limits):
                self._add(*opened)
        for dataset in self._datasets.values():
            dataset.finish()
            self.found.datasets.append(dataset)

    def _add(self, envelope: Envelope, content: Content | None) -> None:
        if content and self._keep_documents:
            self.found.documents[envelope.location] = content.document
            envelope.kept_payload = content.part.payload if content.part else None
        if content and envelope.identity:
            dataset = self._dataset_of(envelope.location.home, envelope.identity)
            dataset.add(envelope, envelope.identity.chunk_type, content)
            return
        if not envelope.hash_verified:
            fail_hash(envelope)
        self.found.strays.append(envelope)

    def _dataset_of(self, home: tuple[str, ...], identity: Identity) -> Dataset:
        """A chunk belongs to the nearest index above it, so that two copies of a dataset stay apart."""
        set_id, set_version, chunk_type = identity
        for depth in range(len(home), -1, -1) if chunk_type != "index" else ():
            dataset = self._datasets.get((home[:depth], set_id, set_version))
            if dataset and "index" in dataset.chunks:
                return dataset
        if (key := (home, set_id, set_version)) not in self._datasets:
            self._datasets[key] = Dataset(*key, self._limits, self._progress)
        return self._datasets[key]
