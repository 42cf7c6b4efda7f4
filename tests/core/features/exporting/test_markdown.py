import codecs
import re

import pytest
import yaml

from memstudio import ClaimFilter, ConflictError, InputError, RefusedError
from memstudio.core.formats.markdown.files import LinkTargets
from memstudio.core.formats.markdown.instructions import publish_instructions
from memstudio.core.formats.markdown.pieces import BEGIN_MARK, END_MARK, split_markdown
from memstudio.core.formats.pieces import unwrapped
from memstudio.core.model.graph import Graph
from tests.samples import claim_saying, write_memory

AWKWARD = [
    *("# Not a heading", "- not nested", "1. first", "> quoted", "---", "```", "<div>", "| a | b |"),
    *(
        "owns [[Dredger]]",
        "[note] twice",
        "[status] its own",
        "[x] done",
        "two\n\n- parts\n# here",
        "a\n§\nb",
    ),
    *("Run:\n```sh\nmake  all\n\n  # twice\n```", "```py\nx = 1\n```", "a\n===", "open\n```\nfence", "a\rb"),
    *(BEGIN_MARK, f"```\n{BEGIN_MARK}\n```", f"x\n{END_MARK}\ny", END_MARK),
]
NAMES = [
    *("../../up", "a/b", "a\\b", "A B", "a_b", "CON", "nul.txt", "index", "CLAUDE.md", "...", "C#", "C++"),
    *(
        "é",
        "e\u0301",
        "no",
        "1.10",
        "x: y #z",
        "長" * 200,
        "長" * 201,
        "two\nlines",
        "[[x]]",
        "a\u2028b\x85c",
    ),
]


@pytest.fixture
def fill(workspace, tmp_path):
    def fill(entities, relations=()):
        workspace.import_files(write_memory(tmp_path / "in.jsonl", entities, relations), approve=True)
        workspace.review.approve(ClaimFilter())

    return fill


def read_notes(folder):
    return {path.name: split_markdown(path.read_bytes().decode(), path.name) for path in folder.glob("*.md")}


def texts_in(document):
    return [piece.values["text"] for piece in document.pieces if piece.kind == "observation"]


def front_matter(path):
    return yaml.safe_load(path.read_text("utf-8").split("\n---\n")[0])


class TestNotes:
    def test_any_text_reads_back_as_the_same_claim(self, workspace, fill, tmp_path):
        fill({"Dredger": AWKWARD})
        workspace.export.write(tmp_path / "out", format="markdown")
        texts = texts_in(read_notes(tmp_path / "out")["Dredger.md"])
        assert list(map(unwrapped, texts)) == list(map(unwrapped, AWKWARD))
        assert "Run:\n```sh\nmake  all\n\n  # twice\n```" in texts

    def test_any_name_gets_a_safe_file_that_its_links_find(self, workspace, fill, tmp_path):
        verbs = ["uses", "DEPENDS_ON", "is Ann's part of"]
        links = [("Hub", verbs[n % 3], name) for n, name in enumerate(NAMES)]
        fill({name: [] for name in ["Hub", *NAMES]}, links)
        workspace.export.write(out := tmp_path / "out", format="markdown")
        notes = read_notes(out)
        titles = {file: front_matter(out / file)["title"] for file in notes}
        assert sorted(titles.values()) == sorted(["Hub", *NAMES])
        assert titles == {file: note.entities[""].text for file, note in notes.items()}
        assert len({file.casefold() for file in notes}) == len(notes)
        for file in notes:
            assert not re.search(r'[<>:"/\\|?*#^\[\]\n]|^\.', file) and len(file.encode()) < 120
            assert file.lower().split(".")[0] not in ("con", "nul", "index", "claude")
        targets = LinkTargets(titles.items())
        found = [piece.values for piece in notes["Hub.md"].pieces if piece.kind == "relation"]
        assert [("Hub", each["type"], titles[targets.find(each["to"], "Hub.md")]) for each in found] == links

    def test_front_matter_and_headings(self, workspace, fill, tmp_path):
        fill({"Dredger": ["Needs diesel", "Moored", "At noon"]})
        workspace.entities.update("Dredger", summary="Digs: deep", labels=["fleet"], expires_utc="2999-01-02")
        for text, depth in (("Needs diesel", 0), ("At noon", 1)):
            extra = {"section": ["Dredger", "Care", "Fuel"], "depth": depth}
            workspace.claims.update(claim_saying(workspace, text).id, extra=extra)
        workspace.review.approve(ClaimFilter())
        workspace.export.write(tmp_path / "out", format="markdown")
        matter = front_matter(note := tmp_path / "out" / "Dredger.md")
        assert (matter["type"], matter["description"], matter["tags"]) == ("Service", "Digs: deep", ["fleet"])
        assert (matter["status"], matter["stale_after"]) == ("stable", "2999-01-02")
        assert matter["verified"]["by"].startswith("human:")
        assert note.read_text().endswith(
            "# Dredger\n\n- [note] Moored\n\n## Care\n\n### Fuel\n\n"
            "- [note] Needs diesel\n  - [note] At noon\n"
        )
        workspace.review.reopen(claim_saying(workspace, "Moored").id)
        workspace.export.write(tmp_path / "out", format="markdown", include_unreviewed=True)
        assert front_matter(note)["status"] == "draft" and "verified" not in front_matter(note)

    def test_a_bullet_is_never_put_under_another_parent(self, workspace, tmp_path):
        (file := tmp_path / "rules.md").write_text("- Push daily\n  - to main\n- Wipe disks\n  - at noon\n")
        workspace.import_files(file, approve=True)
        workspace.review.quarantine(claim_saying(workspace, "Wipe disks").id)
        workspace.export.write(tmp_path / "out", format="markdown")
        text = (tmp_path / "out" / "rules.md").read_text()
        assert text.endswith("- [note] Push daily\n  - [note] to main\n- [note] at noon\n")

    def test_a_restricted_note_reads_back_as_restricted(self, workspace, fill, tmp_path):
        fill({"Dredger": []})
        workspace.entities.update("Dredger", visibility="restricted")
        workspace.review.approve(ClaimFilter())
        workspace.export.write(tmp_path / "out", format="markdown", visibility="restricted")
        assert read_notes(tmp_path / "out")["Dredger.md"].entities[""].visibility == "restricted"

    def test_again_takes_away_only_its_own_stale_notes(self, workspace, fill, tmp_path):
        fill({"Dredger": ["Digs"], "Buoy": ["Floats"], "Crane": ["Lifts"]})
        workspace.export.write(out := tmp_path / "vault", format="markdown")
        (out / "Mine.md").write_text("My own")
        inode = (out / "Dredger.md").stat().st_ino
        workspace.review.quarantine("Buoy")
        workspace.export.write(out, format="markdown")
        assert sorted(read_notes(out)) == ["Crane.md", "Dredger.md", "Mine.md"]
        assert (out / "Dredger.md").stat().st_ino == inode

        (out / "Crane.md").write_text((out / "Crane.md").read_text() + "- By hand\n")
        workspace.review.quarantine("Crane")
        with pytest.raises(RefusedError, match=r"Crane\.md"):
            workspace.export.write(out, format="markdown")
        backup = workspace.export.write(out, format="markdown", force=True).backup
        assert "By hand" in (backup / "Crane.md").read_text()
        assert sorted(read_notes(out)) == ["Dredger.md", "Mine.md"]


class TestInstructions:
    @pytest.fixture
    def file(self, tmp_path):
        return tmp_path / "AGENTS.md"

    @pytest.fixture
    def export(self, workspace, fill, file):
        fill({"Dredger": ["Costs 5 €"]})
        return lambda **options: workspace.export.write(file, format="instructions", **options)

    @pytest.mark.parametrize(
        ("mark", "encoding", "end"),
        [
            (b"", "utf-8", "\n"),
            (codecs.BOM_UTF8, "utf-8", "\r\n"),
            (codecs.BOM_UTF16_BE, "utf-16-be", "\r\n"),
            (b"", "cp1252", "\r"),
        ],
    )
    def test_no_byte_outside_the_block_changes(self, export, fill, file, mark, encoding, end):
        head, tail = mark + f"# Café  {end}{end}No end".encode(encoding), "Après\n ".encode(encoding)
        file.write_bytes(head)
        export()
        file.write_bytes(file.read_bytes() + tail)
        fill({"Buoy": ["Floats"]})
        export()
        data = file.read_bytes()
        assert data.startswith(head) and data.endswith(tail)
        block = data[len(head) : -len(tail)].decode(encoding)
        assert block.startswith(end * 2 + BEGIN_MARK + end) and block.endswith(end + END_MARK + end)
        assert f"- Floats{end}" in block and ("5 &#8364;" if encoding == "cp1252" else "5 €") in block
        export()
        assert file.read_bytes() == data

    @pytest.mark.posix("modes and symbolic links")
    def test_a_symbolic_link_and_the_mode_stay(self, export, file):
        (real := file.with_name("CLAUDE.md")).write_text("Rules\n")
        real.chmod(0o640)
        file.symlink_to(real.name)
        export()
        assert file.is_symlink() and "Costs" in real.read_text() and real.stat().st_mode & 0o777 == 0o640

    def test_no_claim_ends_the_block(self, export, fill, file):
        fill({END_MARK: AWKWARD})
        export()
        export()
        text = file.read_text("utf-8")
        assert (text.count(BEGIN_MARK), text.count(END_MARK)) == (1, 1)
        assert texts_in(split_markdown(text, file.name)) == []
        inside = text.replace(BEGIN_MARK, "").replace(END_MARK, "")
        assert sum(bool(piece.is_claim) for piece in split_markdown(inside, "").pieces) == len(AWKWARD) + 2

    @pytest.mark.parametrize(
        "lines", [[BEGIN_MARK], [END_MARK], [END_MARK, BEGIN_MARK], [BEGIN_MARK, END_MARK] * 2, ["\0"]]
    )
    def test_a_broken_file_is_left_alone(self, export, file, lines):
        file.write_text(text := "\n".join(["Rules", *lines]))
        with pytest.raises(InputError, match=r"on line 2|binary"):
            export(force=True)
        assert file.read_text() == text

    def test_a_hand_edit_in_the_block_needs_force(self, export, file):
        export()
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
        assert export().backup is None
        file.write_bytes(edited := file.read_bytes().replace(b"- Costs", b"- Mine\r\n- Costs"))
        with pytest.raises(RefusedError, match="would be lost: “- Mine”"):
            export()
        assert export(force=True).backup.read_bytes() == edited and b"Mine" not in file.read_bytes()

    def test_what_the_file_states_is_not_repeated(self, workspace, export, file):
        file.write_text("# Rules\n\n- Run the\n  tests\n- Costs 5 €\n", "utf-8")
        workspace.import_files(file, approve=True)
        assert "leaves out 2 claims" in export().problems[0].message
        block = file.read_text("utf-8").partition(BEGIN_MARK)[2]
        assert "Costs" in block and "Rules" not in block and "tests" not in block

    def test_a_write_during_the_export_is_kept(self, file):
        file.write_text("Rules\n")
        with pytest.raises(ConflictError):
            publish_instructions(
                file, Graph(), owned=(), force=False, record=lambda _: file.write_text("New")
            )
        assert file.read_text() == "New"
