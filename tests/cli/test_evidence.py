"""Reviewing claims against their repository, from the command line."""

from pathlib import Path

import pytest

from tests.core.features.checks.test_workspace import FILES, commit, git
from tests.core.features.links.linked import change, read, write

pytestmark = pytest.mark.git


@pytest.fixture
def ids(shell):
    for name, text in FILES.items():
        write(Path("harbour", name), text)
    git("harbour", "init")
    commit("harbour")
    shell.run("link harbour/notes")
    return {item["text"].split()[0]: item["id"] for item in shell.json("review list")["items"]}


@pytest.mark.slow
def test_a_named_approval_pins_what_show_gives(shell, ids):
    limit = ids["`MAX_RETRIES`"]
    assert shell.json(f"review show {limit}")["excerpts"][0]["lines"] == ["MAX_RETRIES = 7  # per quay"]
    shell.run(f"review approve {limit}")
    shell.run(f"review approve --no-pin {ids['Waiting']}")
    shell.run("review approve --all")
    write(Path("harbour/src/net/retry.py"), "MAX_RETRIES = 3  # per quay\nback_off = None\n")
    change(Path("harbour/.github/workflows/ci.yml"), "macos-14", "macos-15")
    assert shell.json("sync")["checks"]["changed_lines"] == 1
    assert shell.json("review list --state approved --flag changed_lines")["items"][0]["id"] == limit
    shell.run(f"claims update {limit} 'note=`MAX_RETRIES` is 3' --approve")
    assert shell.json("sync")["checks"]["changed_lines"] == 0


def test_fix_writes_the_new_place_to_the_linked_file(shell, ids):
    git("harbour", "mv", "src/tides.py", "src/net/tides.py")
    commit("harbour")
    assert shell.json(f"review fix {ids['Tables']}")["changed"]
    assert "`src/net/tides.py`" in read(Path("harbour/notes/a.md"))


def test_init_checks_what_it_links_against_the_code(shell):
    write(Path("ferry/AGENTS.md"), "# Ferry\n\n- Fares are in `src/fares.py`\n")
    write(Path("ferry/src/fares.py"), "FARE = 3\n")
    git("ferry", "init")
    commit("ferry")
    git("ferry", "mv", "src/fares.py", "src/prices.py")
    commit("ferry")
    assert "flagged" not in shell.run("init ferry --dry-run").output
    assert "flagged 1 claim as stale_reference" in shell.run("init ferry").output
    (item,) = shell.json("review list --flag stale_reference")["items"]
    assert item["text"] == "Fares are in `src/fares.py`"


def test_search_code_lists_matches_and_keeps_a_quoted_phrase_together(shell, ids):
    output = shell.run(f"review search-code {ids['Waiting']} 'def back_off'").output
    assert output == "src/net/retry.py:6  def back_off(attempt):\n1 line matches.\n"
    found = shell.json(f"review search-code {ids['Waiting']} height --limit 2")
    assert (len(found["excerpts"]), found["lines"]) == (2, 20)


def test_lines_that_the_reviewer_chose_are_pinned_and_bring_the_claim_back(shell, ids):
    shell.run(f"review approve {ids['Prefers']} --pin src/tides.py:3-4")
    assert shell.json("sync")["checks"]["changed_lines"] == 0
    change(Path("harbour/src/tides.py"), "HEIGHT_3 = 3", "HEIGHT_3 = 30")
    assert shell.json("sync")["checks"]["changed_lines"] == 1
