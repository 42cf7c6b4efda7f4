import os
import subprocess

import pytest

from memstudio.core.features.importing.detect_format import detect_format
from memstudio.core.formats.reading import read_graphs
from memstudio.core.lookups import Lookups
from memstudio.core.model.errors import InputError, RefusedError
from memstudio.core.model.graph import Limits
from memstudio.core.model.times import parse_time
from tests.core.formats.memory_bank_samples import write_tree

MEMORY = {
    "MEMORY.md": "# Index\n- [Glaze](glaze.md) — how to mix\n- [Gone](gone.md) — lost\n",
    "glaze.md": "# Notes\n- Stir it\n- Stir\n  it\n- needs [[Cobalt]]\n- Fire it in [[kiln]]\n",
    "deep/kiln.md": "# Notes\n- heats [[glaze]] (slowly)\n"
    "- Load it with care\n  - Tall pots first\n    - Vases\n",
}
EDGES = "source,relation,target\nKiln,heats,Pot\n"
RECORD = '{"type":"entity","name":"Kiln","entityType":"Tool","observations":["Hot"]}\n'


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def read(*paths, **options):
    [(_, graph)] = read_graphs(paths, **options)
    return graph


def formats(*paths):
    return sorted(graph.format for _, graph in read_graphs(paths))


def place(entry):
    return "{path}:{line}".format(**entry.body["source"]) if entry.body else entry.text


def test_a_folder_is_one_graph_whose_claims_know_their_files(tmp_path):
    graph = read(write(tmp_path, MEMORY))
    ends = [place(entity).removesuffix(":1") for entity in graph.entities]
    assert graph.format == "markdown"
    assert [(e.text, e.role) for e in graph.entities] == [
        ("Index", "claim"),
        ("Notes", "claim"),
        ("Notes", "claim"),
        ("Cobalt", "placeholder"),
    ]
    assert [(ends[o.subject], o.text, place(o)) for o in graph.observations if "deep" not in place(o)] == [
        ("glaze.md", "[Glaze](glaze.md) — how to mix", "MEMORY.md:2"),
        ("MEMORY.md", "[Gone](gone.md) — lost", "MEMORY.md:3"),
        ("glaze.md", "Stir it", "glaze.md:2"),
        ("glaze.md", "Fire it in [[kiln]]", "glaze.md:6"),
    ]
    assert [(ends[r.subject], r.type, ends[r.object]) for r in graph.relations] == [
        ("deep/kiln.md", "heats", "glaze.md"),
        ("glaze.md", "needs", "Cobalt"),
        ("glaze.md", "links_to", "deep/kiln.md"),
    ]
    assert read(tmp_path / "glaze.md", tmp_path / "deep", tmp_path).observations == graph.observations


@pytest.mark.parametrize(
    "link",
    ["[[Kiln Care]]", "`mem:deep/kiln`", "[it](/deep/kiln.md#top)", "[it](deep/kiln.md:3)", "@deep/kiln.md"],
)
def test_each_way_of_linking(tmp_path, link):
    graph = read(write(tmp_path, {"a.md": f"Read {link} first", "deep/kiln.md": "# Kiln care"}))
    assert [(r.subject, r.type, r.object) for r in graph.relations] == [(0, "links_to", 1)]


def test_importing_again_adds_only_what_is_new_and_folders_stay_apart(workspace, tmp_path):
    one, other = (write(tmp_path / name / "memory", MEMORY) for name in "ab")
    first = workspace.import_files([one])
    assert (first.format, first.entities, first.observations, first.relations) == ("markdown", 3, 8, 3)
    assert workspace.import_files([one]).seq is None
    apart = workspace.import_files([other])
    assert (apart.added, apart.problems[0].file) == (first.added, "MEMORY.md")
    write(one, {"glaze.md": "# Notes\n- Sieve it\n" + MEMORY["glaze.md"].removeprefix("# Notes\n")})
    again = workspace.import_files([one])
    assert (again.added, again.updated) == (1, 0)


def test_the_reviewer_gets_the_parents_that_are_still_there(workspace, tmp_path):
    path = write(tmp_path / "memory", MEMORY) / "deep/kiln.md"
    workspace.import_files([path])
    path.write_text(path.read_text().replace("slowly)", "fast)") + "  - Lids last\n")
    workspace.import_files([path])
    ids = {each.note: each.id for each in workspace.entities.observations(["Notes"])}
    parents = Lookups(workspace).queue.parent_bullets
    assert parents(list(ids.values())) == {
        ids["Tall pots first"]: ["Load it with care"],
        ids["Vases"]: ["Load it with care", "Tall pots first"],
        ids["Lids last"]: ["Load it with care"],
    }
    workspace.claims.delete([ids["Load it with care"]])
    assert parents([ids["Vases"], ids["Lids last"]]) == {ids["Vases"]: ["Tall pots first"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(tmp_path, encoding, end):
    text = "---\nname: Café\n---\n- La crème brûlée est préparée\n  à côté du four\n"
    graph = read(write(tmp_path, {"a.mdc": text.replace("\n", end).encode(encoding)}) / "a.mdc")
    assert graph.entities[0].text == "Café"
    assert [(o.text, o.line) for o in graph.observations] == [
        ("La crème brûlée est préparée à côté du four", 4)
    ]


@pytest.mark.git
def test_a_date_is_the_files_own_else_the_commits_else_the_files_time(tmp_path):
    write(tmp_path, {"docs/a.md": "- Committed\n"})
    who = ["-c", "user.name=ada", "-c", "user.email=ada@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*who, "commit", "-m", "Add", "--date", "2021-02-03T00:00:00Z"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True, capture_output=True)
    write(tmp_path, {"docs/a.md": "- Committed\n- New\n## 2020-01-02\n- Dated\n"})
    os.utime(tmp_path / "docs/a.md", (1_700_000_000, 1_700_000_000))
    notes = read(tmp_path / "docs").observations
    assert [o.created for o in notes] == [
        parse_time("2021-02-03"),
        1_700_000_000 * 10**6,
        parse_time("2020-01-02"),
    ]
    assert place(notes[1]) == "docs/a.md:2"


@pytest.mark.posix("symbolic links and pipes")
def test_bad_files_are_named_once_and_the_rest_is_read(workspace, tmp_path):
    bad = {"picture.md": b"\x89PNG\0\0", "late.md": b"- text " * 9 + b"\0", "vast.md": b"- word\n" * 99}
    folder = write(tmp_path / "memory", {"good.md": "- Fine\n", "empty.md": "", **bad})
    (folder / "out.md").symlink_to(write(tmp_path, {"secret.md": "- Secret"}) / "secret.md")
    (folder / "loop.md").symlink_to("loop.md")
    (folder / "up").symlink_to(".")
    (folder / "same.md").symlink_to("good.md")
    os.mkfifo(folder / "pipe.md")
    graph = read(folder, limits=Limits(record_bytes=500))
    assert [o.text for o in graph.observations] == ["Fine"]
    assert sorted(p.file for p in graph.problems) == sorted([*bad, "out.md", "loop.md", "up", "pipe.md"])
    assert [str(problem) for problem in read(folder / "empty.md").problems] == [
        "empty.md: This file is empty."
    ]
    assert read(folder / "out.md").observations[0].text == "Secret"
    with pytest.raises(InputError, match=r"picture\.md.*binary"):
        read(folder / "picture.md")
    with pytest.raises(RefusedError, match=r"picture\.md"):
        workspace.import_files([folder], strict=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (RECORD, "mcp"),
        (f"```json\n{RECORD}```\n", "mcp"),
        (EDGES, "csv"),
        (f"Records look like this:\n```json\n{RECORD}```\n", "markdown"),
        ('# Settings\n```json\n{"port": 80}\n```\n', "markdown"),
        ("<!-- generated -->\n- Use tabs\n", "markdown"),
        ("# Moves\n| From | To |\n|---|---|\n| a | b |\n", "markdown"),
    ],
)
def test_a_graph_under_the_name_of_markdown_is_still_that_graph(tmp_path, text, expected):
    assert formats(write(tmp_path, {"a.md": text}) / "a.md") == formats(tmp_path) == [expected]


def test_markdown_beside_a_graph_is_read_only_if_named_or_plainly_memory(tmp_path):
    write(tmp_path, {"edges.csv": EDGES, "README.md": "- About the table"})
    assert [(p.file, "Name it" in p.message) for p in read(tmp_path).problems] == [("README.md", True)]
    assert formats(tmp_path, tmp_path / "README.md") == ["csv", "markdown"]
    (tmp_path / ".obsidian").mkdir()
    assert formats(tmp_path) == ["csv", "markdown"]


def test_a_readme_does_not_hide_that_nothing_else_could_be_read(tmp_path):
    with pytest.raises(InputError, match="no row names the columns"):
        read(write(tmp_path, {"edges.csv": "a,b\n1,2\n", "README.md": "- About the table"}))


def test_a_project_with_its_notes_in_hidden_folders(tmp_path):
    write(tmp_path, {".serena/memories/build.md": "- Run make"})
    assert detect_format(tmp_path) == detect_format(tmp_path / ".serena/memories/build.md") == "memory file"
    write(
        tmp_path, {"package.json": '{"name": "shop", "scripts": {}}', "node_modules/x/README.md": "- Theirs"}
    )
    assert [o.text for o in read(tmp_path).observations] == ["Run make"]


def test_the_notes_of_a_memory_bank_with_or_without_its_stores(tmp_path):
    notes = {"progress.md": "- Done", "features/login.md": "- Works", "README.md": "- About"}
    tree = write(tmp_path / "memory-bank", notes)
    assert [o.text for o in read(tree).observations] == ["Works", "Done"]
    write(write_tree(tree), {"MEMORY_GRAPH_CONTEXT/about.md": "- About"})
    for path in (tree, tmp_path):
        graphs = {graph.format: graph for _, graph in read_graphs([path])}
        assert [o.text for o in graphs["markdown"].observations] == ["Works", "Done"]
        assert "progress.md" not in str(graphs["memory-bank"].problems)
