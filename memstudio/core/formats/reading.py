"""Reads files and folders as graphs, telling each format but Markdown by its content alone."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from memstudio.core.encoding import detect_encoding
from memstudio.core.formats.gexf import is_gexf, read_gexf
from memstudio.core.formats.gml import is_gml, read_gml
from memstudio.core.formats.graphml import read_graphml
from memstudio.core.formats.input_files import NoGraphError, read_head
from memstudio.core.formats.kglite import is_dataset, read_datasets
from memstudio.core.formats.kglite.files import describe_wrapping, list_files
from memstudio.core.formats.markdown.detection import holds_notes
from memstudio.core.formats.markdown.files import Listing, is_markdown, is_vault, list_markdown
from memstudio.core.formats.markdown.reader import read_markdown
from memstudio.core.formats.memory_bank import is_memory_bank, read_memory_bank
from memstudio.core.formats.memory_bank.discovery import find_tree, has_stores, is_note
from memstudio.core.formats.memory_file import read_memory_file
from memstudio.core.formats.node_link import is_node_link, read_node_link
from memstudio.core.formats.other_kinds import refuse_other_kinds
from memstudio.core.formats.property_graph.columns import EXPECTED_HEADER
from memstudio.core.formats.property_graph.linking import link
from memstudio.core.formats.property_graph.raw_graph import RawGraph
from memstudio.core.formats.services import find_service_reader
from memstudio.core.formats.services.zep import restate_facts
from memstudio.core.formats.tables import (
    find_header,
    find_header_beside,
    is_workbook,
    read_delimited,
    read_parquet,
    read_workbook,
)
from memstudio.core.model.errors import InputError
from memstudio.core.model.graph import DEFAULT_LIMITS, Graph, Limits, Problem
from memstudio.core.model.progress import Progress, silent
from memstudio.core.model.strings import printable, quoted
from memstudio.core.workspace_files import is_database

_SNAPSHOT = re.compile(r'\s*\{\s*"memstudio_snapshot"')
_XML = re.compile(r"\s*<[?!A-Za-z_]")
_JSON = re.compile(r"(?:\s++|(?://|#|```|<{7})[^\n]*+|(?!))*+(?:\[\s*+)?\{")
_SEPARATED = re.compile(r"[^\n]*[,;\t|]")
_NOTES_OF_SKIPPING = 50


class ReadGraph(NamedTuple):
    path: Path
    graph: Graph


def read_graphs(
    paths: Sequence[Path],
    *,
    strict: bool = False,
    limits: Limits = DEFAULT_LIMITS,
    progress: Progress = silent,
) -> list[ReadGraph]:
    """A path that holds no graph is refused. Within a folder, such a file is skipped with a note."""
    reading = _Reader(strict, limits, progress)
    for path in paths:
        reading.add(path)
    return reading.finish()


def is_plain_dataset(path: Path) -> bool:
    """Whether `path` is one to validate: an envelope, or a folder that holds some or is empty."""
    if not path.is_dir():
        return is_dataset(path) and not holds_notes(path)
    if is_memory_bank(path):
        return False
    files = list_files(path).files
    if not files:  # hidden folders are not listed, and agents keep their notes in such
        return not list_markdown(path, DEFAULT_LIMITS).files
    return any(file.is_named_like_envelope or is_dataset(Path(file.path)) for file in files)


class _Reader:
    def __init__(self, strict: bool, limits: Limits, progress: Progress) -> None:
        self._strict, self._limits, self._progress = strict, limits, progress
        self._found: list[tuple[Path, Graph | RawGraph]] = []
        self._banks: list[Path] = []
        self._folders: list[Path] = []
        self._named: set[Path] = set()
        self._seen: set[Path] = set()
        self._skipped: list[Problem] = []
        self._notes: dict[Path, Listing] = {}
        """The Markdown to read, by folder. Files that are read together can link to each other."""
        self._notes_read: list[Path] = []
        self._passed_over: dict[Path, list[Path]] = {}
        """The Markdown in each folder, until it is known whether the folder holds a graph besides."""

    def add(self, path: Path) -> None:
        if path.is_dir() and not is_memory_bank(path):
            self._add_folder(path)
        elif path.is_dir():
            self._add_bank(path)
        elif path.exists() and holds_notes(path):
            real = path.resolve()
            self._add_notes(real.parent, Listing({printable(real.name): str(real)}, []))
        else:
            self._named.add(path)
            self._add_file(path, in_folder=False)

    def finish(self) -> list[ReadGraph]:
        raw_graphs = [each for _, each in self._found if isinstance(each, RawGraph)]
        for raw in raw_graphs:
            restate_facts(raw, self._progress)
        linked = link(raw_graphs, self._progress)
        graphs = []
        for path, each in self._found:
            if isinstance(each, Graph) or each in linked:
                graphs.append(ReadGraph(path, each if isinstance(each, Graph) else linked[each]))
                continue
            if any(other.path == path for other in linked):  # another sheet of its workbook was read
                self._skipped.append(Problem(None, "No edge table refers to it. It was skipped.", each.name))
                continue
            refusal = NoGraphError(
                f"{each.title}: no edge table refers to the rows of this table. {EXPECTED_HEADER}"
            )
            if path in self._named:
                raise refusal
            self._skip(path, refusal)
        if self._banks:
            banks = read_memory_bank(
                self._banks, strict=self._strict, limits=self._limits, progress=self._progress
            )
            graphs += [ReadGraph(self._banks[0], graph) for graph in banks]
        for folder in self._folders:
            self._choose_notes(folder, [*self._banks, *(path for path, _ in graphs)])
        graphs += self._read_notes()
        self._require_graph_in_folders([*self._banks, *(path for path, _ in graphs), *self._notes_read])
        if not graphs:
            raise InputError(f"No Markdown could be read.{self._causes()}")
        graphs[0].graph.problems += self._skipped[:_NOTES_OF_SKIPPING]
        if (more := len(self._skipped) - _NOTES_OF_SKIPPING) > 0:
            graphs[0].graph.problems.append(Problem(None, f"{more:,} more files were skipped."))
        # A name means the oldest entity that has it, so those known only by name must be made first.
        return sorted(graphs, key=lambda read: any(entity.id for entity in read.graph.entities))

    def _require_graph_in_folders(self, read: list[Path]) -> None:
        for folder in self._folders:
            if not _holds_any(folder, read):
                raise InputError(
                    f"{folder} holds no memory file, Markdown notes, dataset, GraphML, node-link JSON or "
                    f"table of nodes or edges. Name the folder that does.{self._causes()}"
                )

    def _causes(self) -> str:
        return "".join(f"\n  {problem}" for problem in self._skipped[:5])

    def _add_bank(self, folder: Path) -> None:
        tree = find_tree(folder)
        listing = list_markdown(tree, self._limits)
        notes = {name: place for name, place in listing.files.items() if is_note(tree, name)}
        if not notes or has_stores(folder):
            self._add_file(folder, in_folder=False)
            self._add_notes(tree, Listing(notes, []))  # the tree's reader names the links that leave it
        else:
            self._add_notes(tree, Listing(notes, listing.skipped))
            others = [file for file in list_files(tree).files if file.file not in notes]
            self._skipped += [Problem(None, "This file was not read.", file.file) for file in others]

    def _choose_notes(self, folder: Path, read: list[Path]) -> None:
        """Markdown beside a graph is about that graph, and so is a lone README beside files that failed."""
        passed = self._passed_over[folder]
        if is_vault(folder) or not _holds_any(folder, read):
            listing = list_markdown(folder, self._limits)
            if [name.lower() for name in listing.files] != ["readme.md"] or not self._skipped:
                named = {problem.file for problem in listing.skipped}
                self._skipped = [problem for problem in self._skipped if problem.file not in named]
                self._add_notes(folder, listing)
                return
        taken = {place for listing in self._notes.values() for place in listing.files.values()}
        for path in passed:
            if str(path.resolve()) not in taken:
                self._skip(path, NoGraphError("it is Markdown beside other files. Name it to import it."))

    def _add_notes(self, folder: Path, listing: Listing) -> None:
        held = self._notes.setdefault(folder.resolve(), Listing({}, []))
        held.files.update({name: at for name, at in listing.files.items() if Path(at) not in self._seen})
        held.skipped.extend(listing.skipped)

    def _read_notes(self) -> list[ReadGraph]:
        """Outer folders come first, so that a file that was named twice is read once, with the most."""
        graphs, taken = [], set[str]()
        for folder, listing in sorted(self._notes.items(), key=lambda each: len(each[0].parts)):
            files = {name: place for name, place in listing.files.items() if place not in taken}
            taken.update(files.values())
            if not files and not listing.skipped:
                continue
            graph = read_markdown(folder, Listing(files, listing.skipped), self._limits, self._progress)
            if graph.entities:
                graphs.append(ReadGraph(folder / next(iter(files)) if len(files) == 1 else folder, graph))
                self._notes_read += [folder, *map(Path, files.values())]
            else:
                self._skipped[:0] = graph.problems
        return graphs

    def _add_folder(self, folder: Path) -> None:
        self._folders.append(folder)
        listing = list_files(folder)
        notes = {file for file in listing.files if is_markdown(file.name) and holds_notes(Path(file.path))}
        self._passed_over[folder] = [Path(file.path) for file in listing.files if file in notes]
        others = [file for file in listing.files if file not in notes and not is_dataset(Path(file.path))]
        has_envelopes = len(others) + len(notes) < len(listing.files)
        if has_envelopes:
            self._add_datasets(folder)
        else:
            for link_out in listing.links_out:
                self._skipped.append(
                    Problem(None, "This link leaves the folder. It was skipped.", link_out.file)
                )
            for closed, error in listing.closed:
                message = f"This folder cannot be read: {error.strerror}. It was left out."
                self._skipped.append(Problem(None, message, closed.file, "error"))
        before = len(self._found) + len(self._banks)
        for file in others:
            try:
                self._add_file(Path(file.path), in_folder=True)
            except NoGraphError as refusal:
                self._skip(Path(file.path), refusal)
        found_nothing = not has_envelopes and len(self._found) + len(self._banks) == before
        if found_nothing and any(file.is_named_like_envelope for file in others):
            self._add_datasets(folder)  # for its account of what is wrong with them

    def _add_datasets(self, path: Path) -> None:
        graphs = read_datasets(path, strict=self._strict, limits=self._limits, progress=self._progress)
        self._found += [(path, graph) for graph in graphs]

    def _add_file(self, path: Path, in_folder: bool) -> None:
        head = b"" if path.is_dir() else read_head(path)
        if path.resolve() in self._seen:
            return
        text = head.decode(encoding) if (encoding := detect_encoding(head)) else ""
        _refuse_own_stores(path, head, text)
        if is_memory_bank(path):
            _refuse_wrapped_envelope(path)  # its records look like those of a memory bank's log
            self._banks.append(path)
        elif is_dataset(path):
            self._add_datasets(path)
        elif is_workbook(path, head):
            sheets = read_workbook(path, limits=self._limits, progress=self._progress)
            self._found += [(path, sheet) for sheet in sheets]
        else:
            try:
                self._found.append((path, self._read(path, head, text, in_folder)))
            except NoGraphError:
                _refuse_wrapped_envelope(path)
                raise
        self._seen.add(path.resolve())

    def _read(self, path: Path, head: bytes, text: str, in_folder: bool) -> Graph | RawGraph:
        limits, progress = self._limits, self._progress
        refuse_other_kinds(path, head, text)
        if read_export := find_service_reader(head, text):
            return read_export(path, limits=limits, progress=progress)
        if _XML.match(text) and is_gexf(text):
            return read_gexf(path, limits=limits, progress=progress)
        if is_gml(text):
            return read_gml(path, limits=limits, progress=progress)
        if _XML.match(text):
            # Other XML, such as a page or a picture, may well have a DTD and is no reason to stop.
            if in_folder and "graphml" not in text.lower():
                raise NoGraphError(f"{path}: this is XML, but not GraphML or GEXF.")
            return read_graphml(path, limits=limits, progress=progress)
        if head.startswith(b"PAR1") and b"\0" in head:
            return read_parquet(path, limits=limits, progress=progress)
        if is_node_link(text):
            return read_node_link(path, limits=limits, progress=progress)
        if not _JSON.match(text):
            if find_header(text) or find_header_beside(path):
                return read_delimited(path, limits=limits, progress=progress)
            if "{" not in text and "\0" not in text and _SEPARATED.match(text.lstrip()):
                first = quoted(text.lstrip().splitlines()[0])
                raise NoGraphError(
                    f"{path}: no row names the columns of a graph. It begins {first}. {EXPECTED_HEADER}"
                )
            if in_folder:
                raise NoGraphError(f"{path}: this is none of the formats that hold a graph.")
        graph = read_memory_file(path, limits=limits, progress=progress)
        if in_folder and not graph.entities:
            raise NoGraphError(f"{path}: it holds no entities or relations.")
        return graph

    def _skip(self, path: Path, refusal: NoGraphError) -> None:
        cause = printable(str(refusal).removeprefix(str(path)).lstrip(",: "))
        self._skipped.append(Problem(None, f"This file was skipped: {cause}", printable(path.name)))


def _holds_any(folder: Path, paths: list[Path]) -> bool:
    return any(path.resolve().is_relative_to(folder.resolve()) for path in paths)


def _refuse_wrapped_envelope(path: Path) -> None:
    if path.is_file() and (cause := describe_wrapping(path)):
        raise NoGraphError(f"{path}: {cause}")


def _refuse_own_stores(path: Path, head: bytes, text: str) -> None:
    if _SNAPSHOT.match(text):
        raise NoGraphError(
            f"{path} is a snapshot, which is restored and not imported. Use `memstudio snapshot restore`, "
            "or Snapshots on the Datasets page."
        )
    if is_database(path) and b"\0" in head:
        raise NoGraphError(
            f"{path} is a workspace, which is opened and not imported. Open it in the window, or name it "
            "with --workspace. To bring its claims here, export them from it first."
        )
