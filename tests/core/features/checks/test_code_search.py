"""A reviewer's own search of a claim's repository."""

import shlex

import pytest

from memstudio.core.features.checks.claim_terms import names_in
from memstudio.core.features.checks.code_search import lines_at, read_code, search_code
from memstudio.core.features.checks.searched_text import SearchedText
from memstudio.core.formats.tracked_text import TrackedText
from memstudio.core.model.errors import CancelledError, InputError
from memstudio.core.model.progress import silent
from tests.core.features.checks.repository import Repository

pytestmark = pytest.mark.git

KEY = "-----BEGIN RSA PRIVATE KEY-----\nMIIBsealed\n-----END RSA PRIVATE KEY-----"
FILES = {
    "AGENTS.md": "- `fire_kiln` is quick\n",
    "docs/guide.md": "Call fire_kiln.\n",
    "tests/test_oven.py": "fire_kiln(1)\n",
    "app/main.py": "refire_kilns()\nfire_kiln(hours=2)\n",
    "src/oven.py": "import time\n\n\ndef fire_kiln(hours):\n    time.sleep(hours)\n",
    "src/glaze.py": "".join(f"coat({n})\n" for n in range(9)),
    "src/keys.py": f'KEY = """{KEY}"""\nAFTER = 1\n',
    "src/shelf/coat.py": "coat(0)\n",
    "app/login.py": "self.password = hunter2_old\npassword = 'hunter2!'\n# password = hunter2!\n",
    "LICENSE": "Terms\nMIT\n",
    "uv.lock": 'name = "clay"\n',
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    repo = Repository(tmp_path_factory.mktemp("shared") / "kiln")
    repo.commit(FILES)
    repo.write({"src/untracked.py": "fire_kiln()\n", "../outside.py": "fire_kiln()\n"})
    return TrackedText(repo.folder)


@pytest.fixture
def search(repository):
    return lambda query, limit=0: search_code(repository, SearchedText(), shlex.split(query), limit, silent)


@pytest.mark.parametrize(
    ("query", "places"),
    [
        ("FIRE_KILN", "src/oven.py:4 app/main.py:2 app/main.py:1 tests/test_oven.py:1 docs/guide.md:1"),
        ("hours fire", "app/main.py:2 src/oven.py:4"),
        ('"def fire"', "src/oven.py:4"),
        ('"fire def"', ""),
        ("hours src/oven.py", "src/oven.py:4 src/oven.py:5"),
        ("./src/", "src/ src/glaze.py src/keys.py src/oven.py src/shelf/coat.py"),
        ("oven.py", "src/oven.py tests/test_oven.py"),
        ("src/oven.py:5", "src/oven.py:5"),
        ("oven:5", ""),
        ("LICENSE:2", "LICENSE:2"),
        ("mit LICENSE", "LICENSE:2"),
        ("clay", ""),
        ("clay uv.lock", "uv.lock:1"),
        ("(.*", ""),
    ],
)
def test_what_a_query_finds_and_in_what_order(search, query, places):
    assert [each.place for each in search(query).excerpts] == places.split()


def test_one_file_does_not_crowd_out_the_others_and_the_rest_are_counted(search):
    found = search("coat", 7)
    assert found.excerpts[-1].place == "src/shelf/coat.py:1"
    assert found.summary == "1 path and 10 lines match. These are the first 7."


def test_a_secret_is_masked_and_the_lines_after_it_keep_their_numbers(search, repository):
    assert [(each.line, each.lines) for each in search("sealed").excerpts] == [(2, ("••••",))]
    assert read_code(repository, "src/keys.py")[3] == "AFTER = 1"


@pytest.mark.parametrize("path", ["AGENTS.md", "src/untracked.py", "../outside.py", "../", ".git/config"])
def test_only_tracked_code_is_read(repository, path):
    assert read_code(repository, path) == ()


def test_an_empty_query_is_refused(search):
    with pytest.raises(InputError, match="Give a word"):
        search("  ")


def test_the_names_to_search_for_keep_the_claims_order_and_spelling():
    claim = "`Oven.fire()` in `src/oven.py` waits MAX_HOURS, as `npm run bake` shows"
    assert names_in(claim)[:3] == ["Oven.fire", "src/oven.py", "MAX_HOURS"]
    assert names_in("See glazes.ts") == ["glazes.ts"]


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("src/oven.py", "Give a file and its lines"),
        ("src/oven.py:5-4", "from 1 to 40"),
        ("src/oven.py:1-41", "from 1 to 40"),
        ("src/oven.py:4-6", "only 5 lines"),
        ("src/oven.py:2-3", "is blank"),
        ("src/keys.py:2", "secret"),
        ("AGENTS.md:1", "memory file"),
        ("../outside.py:1", "git tracks"),
    ],
)
def test_lines_that_cannot_be_pinned_are_refused_with_the_cause(repository, place, cause):
    with pytest.raises(InputError, match=cause):
        lines_at(repository, place)


def test_a_search_can_be_cancelled(repository):
    def cancel(*_):
        raise CancelledError

    with pytest.raises(CancelledError):
        search_code(repository, SearchedText(), ["kiln"], 0, cancel)


def test_a_variable_is_not_masked_as_a_secret(repository):
    assert ["hunter2" in line for line in read_code(repository, "app/login.py")] == [True, False, False]


def test_a_folder_reads_as_the_names_in_it(repository):
    assert read_code(repository, "src/") == ("glaze.py", "keys.py", "oven.py", "shelf/")
