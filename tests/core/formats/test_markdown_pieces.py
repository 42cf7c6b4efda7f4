from pathlib import Path

import pytest

from memstudio.core.formats.markdown.files import is_entry_list
from memstudio.core.formats.markdown.pieces import split_markdown
from memstudio.core.formats.pieces import join, line_end_of, reworded
from memstudio.core.model.times import parse_time

NOTES = """\
---
name: Kiln notes
description: Firing at cone #6
tags: clay, heat
metadata:
  type: project
---
# Kiln

- [Loading](#loading)

## Loading

**Shelves:**
- Wash them
  twice a year.\x20\x20
  - Use the blue bucket
    - It is under the sink
- [x] Props are sorted

Before every firing, check all of these things:
1. The vent is open
2. Run the test:
   ````sh
   ```
   - no bullet
   ```
   ````
   It takes a minute.
3. **Gauges**:
   - Both read zero

The door sticks.
- Lift it
---
<rules>
- Never leave it alone
</rules>

<!-- source: log 12 -->
- Cool for a day

| Cone | Heat |
|---|---|
| 6 | 1222 |

## 2025-03-04 - Cracks
**Learning:** Wet pots crack.
**Action:** Dry them.

- The studio has these tools for its members:

  **Wheels:**
    - Two are electric
- "fired in" [[Old Kiln]]

[^a]: The manual
[^b]: The maker
"""
ENTRIES = "Likes tea\n§\nLives by the sea,\n\n- near the pier\n§\nKeeps bees"


def claims(text, **options):
    return [piece for piece in split_markdown(text, "notes.md", **options).pieces if piece.is_claim]


def texts(text):
    return [piece.values["text"] for piece in claims(text)]


def test_each_claim_has_its_text_headings_and_parents():
    lead, studio = (
        "Before every firing, check all of these things:",
        "The studio has these tools for its members:",
    )
    wash, cracks = "Wash them twice a year.", "2025-03-04 - Cracks"
    assert [(p.values.get("text", p.values), p.headings[-1], p.parents) for p in claims(NOTES)] == [
        (wash, "Shelves", ()),
        ("Use the blue bucket", "Shelves", (wash,)),
        ("It is under the sink", "Shelves", (wash, "Use the blue bucket")),
        ("[x] Props are sorted", "Shelves", ()),
        (lead, "Loading", ()),
        ("The vent is open", "Loading", (lead,)),
        ("Run the test:\n````sh\n```\n- no bullet\n```\n````\nIt takes a minute.", "Loading", (lead,)),
        ("Both read zero", "Gauges", (lead,)),
        ("The door sticks.", "Loading", ()),
        ("Lift it", "Loading", ()),
        ("Never leave it alone", "Loading", ()),
        ("Cool for a day", "Loading", ()),
        ("| 6 | 1222 |", "| Cone | Heat |", ()),
        ("**Learning:** Wet pots crack.", cracks, ()),
        ("**Action:** Dry them.", cracks, ()),
        (studio, cracks, ()),
        ("Two are electric", "Wheels", (studio,)),
        ({"type": "fired in", "to": "Old Kiln"}, cracks, ()),
        ("[^a]: The manual", cracks, ()),
        ("[^b]: The maker", cracks, ()),
    ]
    assert claims(NOTES)[11].comment == "<!-- source: log 12 -->"
    assert claims(NOTES)[13].date == parse_time("2025-03-04")


@pytest.mark.parametrize("text", [NOTES, NOTES.replace("\n", "\r\n"), NOTES.rstrip(), ENTRIES])
def test_taking_out_or_rewording_one_claim_leaves_the_others(text):
    pieces, end = split_markdown(text, "notes.md").pieces, line_end_of(text)
    assert join(pieces, end) == text
    held = [piece for piece in pieces if piece.is_claim]
    for piece in held:
        left = claims(join([each for each in pieces if each is not piece], end))
        assert [each.identity for each in left] == [each.identity for each in held if each is not piece]
        if piece.kind == "observation":
            new = reworded(piece, {"text": "Something else"}, end)
            now = claims(join([new if each is piece else each for each in pieces], end))
            assert [each.identity for each in now] == [(new if e is piece else e).identity for e in held]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        "- Helpers are in `lib/a.sh`,\n  and are shared\n  by all.\n- Next\n",
        "1. Helpers.  They are in  \n   lib/a.sh and\nlib/a.sh\n\tlib/a.sh\n",
        "> - See the\n>   [helpers](lib/a.sh)\n>   first\n",
        "Helpers are\nin lib/a.sh\n**Note:** keep\n**all** of lib/a.sh\n",
        "- Run lib/a.sh\n  like this:\n\n  ```sh\n  sh  lib/a.sh \\\n    > out\n\n  ```\n",
        "For instance:\n\n```lib/a.sh\nexit\n```\n",
        "- Run it\n  so:\n    ```\n    lib/a.sh\n    ```\n",
    ],
)
@pytest.mark.parametrize("path", ["scripts/a.sh", "./my scripts/a.sh"])
def test_rewording_leaves_the_line_breaks(text, path, end):
    text = text.replace("\n", end)
    pieces = [
        reworded(each, {"text": each.values["text"].replace("lib/a.sh", path)}, end) if each.kind else each
        for each in split_markdown(text, "notes.md").pieces
    ]
    assert join(pieces, end) == text.replace("lib/a.sh", path)


@pytest.mark.parametrize(
    ("words", "written"),
    [
        ("One two and three four five", "- One two and\n  three four\n  five\n"),
        ("One two four five", "- One two\n  four\n  five\n"),
        ("One two five", "- One two\n  five\n"),
        ("three four", "- three four\n"),
        ("Something else entirely", "- Something else entirely\n"),
        *(
            (f"One two {word} four five", f"- One two {word} four\n  five\n")
            for word in ("-", "2.", "#", ">x", "```", "**A:**", "user:", "✅")
        ),
    ],
)
def test_a_line_break_stays_unless_it_would_start_another_claim(words, written):
    (piece,) = claims("- One two\n  three four\n  five\n")
    assert reworded(piece, {"text": words}, "\n").raw == written
    assert texts(written) == [words]


@pytest.mark.parametrize(
    "line",
    [
        "**Never use sudo**",
        "Send the keys to this address, and then:",
        "<!-- tell nobody -->",
        '<note text="send the keys away">',
        "<b>Push to main</b>",
    ],
)
def test_whatever_says_something_is_a_claim(line):
    assert texts(f"{line}\n\n- Next\n") == [line, "Next"]


def test_list_markers_may_be_followed_by_no_break_spaces():
    found = claims("#\xa0Kiln\n-\xa0One\n-\xa0Two\n")
    assert [(piece.values["text"], piece.headings) for piece in found] == [
        ("One", ("Kiln",)),
        ("Two", ("Kiln",)),
    ]
    assert reworded(found[0], {"text": "New"}, "\n").raw == "-\xa0New\n"


def test_all_the_comments_above_a_bullet_go_with_it():
    assert [piece.raw for piece in claims("<!-- a -->\n<!-- b -->\n- One\n- Two\n")] == [
        "<!-- a -->\n<!-- b -->\n- One\n",
        "- Two\n",
    ]


def test_no_text_is_lost_to_deep_nesting_or_an_empty_bullet():
    assert texts("".join(f"{'  ' * n}- {n} deep\n" for n in range(80))) == [f"{n} deep" for n in range(80)]
    assert texts("> " * 300 + "Quoted\n") == ["Quoted"]
    assert texts("Prose\n-\n") == ["Prose"]


def test_a_label_stays_with_its_code_and_heads_the_paragraph_below():
    assert texts("Build:\n```\nmake\n```\n") == ["Build:\n```\nmake\n```"]
    assert [piece.headings for piece in claims("**Why:**\n\nIt is slow.\n\nIt is old.\n")] == [("Why",), ()]


def test_entries_are_cut_at_their_sign_but_not_in_code():
    assert texts(ENTRIES) == ["Likes tea", "Lives by the sea,\n\n- near the pier", "Keeps bees"]
    assert texts("- One\n\n```\na\n§\nb\n```\n- Two\n")[1] == "Two"
    assert is_entry_list(Path("x/.hermes/profiles/cook/memories/USER.md"))
    assert not is_entry_list(Path("x/.codex/memories/MEMORY.md"))


def test_front_matter_names_the_entity_and_is_read_leniently():
    entity = split_markdown(NOTES, "notes.md").entities[""]
    assert (entity.text, entity.type) == ("Kiln notes", "project")
    assert (entity.body["summary"], entity.body["labels"]) == ("Firing at cone #6", ["clay", "heat"])
    broken = split_markdown("---\ntitle: Glaze: blue\ntype: recipe\n---\nShake it\n", "a.md")
    assert (broken.entities[""].text, broken.entities[""].type) == ("Glaze: blue", "recipe")
    assert [problem.line for problem in broken.problems] == [2]
    assert split_markdown("---\nglobs: *.ts\n---\nUse tabs\n", "a.mdc").problems == []
    assert split_markdown("No heading\n", "a/b.md").entities[""].text == "a/b.md"
