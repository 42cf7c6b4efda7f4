"""What is shown beside a claim's matching lines, so that it can be decided without an editor."""

import pytest

from memstudio.core.features.checks.best_lines import best_lines
from memstudio.core.features.checks.dependencies import dependencies_in
from memstudio.core.features.checks.named_places import subproject_of
from memstudio.core.features.checks.searched_text import SearchedText
from memstudio.core.formats.tracked_text import TrackedText
from tests.core.features.checks.repository import Repository

pytestmark = pytest.mark.git

SECRET = "AKIA" + "Q7R2M9XW4T6B3ZKD"
FILES = {
    "src/oven.py": "import time\n\n\ndef fire_kiln(hours):\n    time.sleep(hours)\n\n    return 3\n\n\n"
    "class Door:\n    hinges = 2\n",
    "src/long.py": "def mix_glaze():\n" + "".join(f"    step_{n}()\n" for n in range(30)),
    "src/keys.py": f"def sign_in():\n    key = '{SECRET}'\n",
    "src/parts/shelf.py": "",
    "app/config.py": 'cone_size = 6\n"""Returns:\n    OvenSettings: The one in use\n"""\n',
    "app/seal.py": 'def seal_door():\n    """Shuts it.\n' + "    More.\n" * 20 + '    """\n    lock()\n',
    "app/mix_table.sql": "SELECT 1\nLEFT JOIN clays\n",
    "web/oven.py": "def draw(): ...\n",
    "web/a.py": "warm(is_hot=True)\n",
    "web/b.py": "warm(is_hot=True)\n",
    "docs/guide.md": "# Guide\n\nWords of GlazeMixer in `src/plan.py`.\n\n## Firing\n",
    "web/locales/de.json": '{\n"hasTwoHinges": "Hat zwei"\n}\n',
    "web/rate_limit.py": "def wait(): ...\n",
    "ci.yml": "run: npm ci\n",
    "package.json": '{\n"version": "1.0.0",\n"scripts": {\n  "test:all": "a",\n  "test": "b"\n},\n'
    '"dependencies": {\n  "@types/node": "^20",\n  "next": "15.1.0",\n  "tailwindcss": "^4.1"\n}}\n',
    "go.mod": "module kiln\n\nrequire (\n\tgithub.com/spf13/cobra v1.9.1\n)\n",
    "requirements.txt": "fastapi[all]>=0.110\n",
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    repo = Repository(tmp_path_factory.mktemp("shared") / "kiln")
    repo.commit(FILES)
    return TrackedText(repo.folder)


@pytest.fixture
def find(repository):
    return lambda claim, *above: best_lines(repository, SearchedText(), claim, above)


def test_a_definition_comes_with_its_body_which_is_not_among_the_lines_to_pin(find):
    first = find("`fire_kiln` waits")[0][0]
    assert (first.place, first.is_loose) == ("src/oven.py:4", False)
    assert first.context == ("    time.sleep(hours)", "    return 3")


def test_a_long_body_is_cut_and_one_with_a_secret_is_left_out(find):
    assert find("`mix_glaze` mixes")[0][0].context[-2:] == ("    step_9()", "    …")
    for claim in ("`sign_in` signs in", "See src/keys.py"):
        excerpts = find(claim)[0]
        assert excerpts and SECRET not in str(excerpts)


@pytest.mark.parametrize(
    ("place", "outline"),
    [
        ("src/oven.py", ("def fire_kiln(hours):", "class Door:")),
        ("src/", ("keys.py, long.py, oven.py, parts/",)),
        ("docs/guide.md", ("# Guide", "## Firing")),
        ("requirements.txt", ("fastapi[all]>=0.110",)),
    ],
)
def test_a_named_place_has_an_outline(find, place, outline):
    assert [(each.place, each.context) for each in find(f"See `{place}`")[0]] == [(place, outline)]


def test_places_that_get_no_excerpt_are_still_said_to_exist(find):
    excerpts, missing, notes = find("src/oven.py src/long.py web/a.py web/b.py go.mod web/c.py")
    assert (len(excerpts), missing, notes) == (4, ["web/c.py"], ["These exist: go.mod"])


@pytest.mark.parametrize(
    ("claim", "lines"),
    [
        ("Styled with Tailwind CSS on Next.js 14", ['"tailwindcss": "^4.1"', '"next": "15.1.0",']),
        ("Built on Cobra and FastAPI", ["github.com/spf13/cobra v1.9.1", "fastapi[all]>=0.110"]),
        ("Run `npm run test`", ['"test": "b"']),
    ],
)
def test_a_library_or_a_script_is_shown_where_it_is_declared(find, claim, lines):
    shown = [line.strip() for each in find(claim)[0] for line in each.lines]
    assert sorted(shown[: len(lines)]) == sorted(lines)


def test_an_everyday_word_or_the_end_of_a_scoped_name_is_no_library(repository):
    assert list(dependencies_in(repository, "The next Version needs Node")) == []


def test_a_heading_tells_which_file_is_meant(find):
    assert [each.path for each in find("`oven.py`", "Layout", "Pages (`web/`)")[0]] == ["web/oven.py"]
    assert find("Has two hinges")[0] == []
    assert find("Has two hinges", "`src/`", "`oven.py`")[0][0].lines == ("    hinges = 2",)


@pytest.mark.parametrize(
    ("claim", "places"),
    [
        ("**parts**: What a kiln is made of", ["src/parts/"]),
        ("Each client has a rate limit", ["web/rate_limit.py"]),
        ("It has many parts", []),
    ],
)
def test_a_module_is_found_by_its_name_in_plain_words(find, claim, places):
    assert [each.place for each in find(claim)[0]] == places


def test_a_document_does_not_bear_out_a_file_or_a_name(find):
    assert find("GlazeMixer is in src/plan.py")[1:] == (
        ["src/plan.py"],
        ["Only documents mention “GlazeMixer”."],
    )


def test_only_its_script_is_pinned_for_a_command(find):
    assert [each.path for each in find("`npm run test`")[0] if not each.is_loose] == ["package.json"]


def test_a_library_is_no_missing_file(find):
    assert find("Next.js serves Gone.js")[1] == ["Gone.js"]


def test_the_same_line_is_shown_once(find):
    assert len(find("Pass `is_hot=True`")[0]) == 1


def test_a_member_is_not_missing_for_being_written_with_its_class(find):
    assert find("`Door.hinges` and `Door.handles`")[1] == ["Door.handles"]


def test_a_docstring_or_a_prefix_is_not_pinned(find):
    assert [each.place for each in find("`OvenSettings` is read once")[0] if not each.is_loose] == []
    assert [each.place for each in find("Ids start with `cone_`")[0] if not each.is_loose] == []
    assert [each.place for each in find("`cone_size` is 6")[0] if not each.is_loose] == ["app/config.py:1"]


def test_a_pattern_is_missing_only_with_its_folder(find):
    assert find("Loads for `parts/**`, `*.py` and `gone/*.py`")[1] == ["gone/*.py"]


def test_a_cited_document_does_not_hide_the_code(find):
    assert "app/mix_table.sql" in [
        each.path for each in find("The mix table joins clays (`docs/guide.md`)")[0]
    ]


def test_a_long_docstring_leaves_room_for_the_body(find):
    assert find("`seal_door` locks")[0][0].context == ('    """Shuts it. …"""', "    lock()")


def test_a_line_that_a_claim_gives_by_number_is_shown_and_not_pinned(find):
    first = find("The bug is at `src/long.py:12`")[0][0]
    assert (first.place, first.lines, first.is_loose) == ("src/long.py:12", ("    step_10()",), True)
    for claim in ("See src/long.py:999", "See src/keys.py:2", "See src/:3"):
        assert not any(each.lines for each in find(claim)[0])


def test_the_memorys_own_subproject_comes_first(tmp_path):
    repo = Repository(tmp_path / "kiln")
    files = {"package.json": '{"scripts": {\n"bake": "a --with --many --more --options"\n}}'}
    for name in ("api", "web"):
        files |= {f"{name}/package.json": '{"scripts": {\n"bake": "b"\n}}', f"{name}/push.ts": "PUSH_MS = 5"}
    repo.commit(files)
    repository = TrackedText(repo.folder)
    for memory, claim, place in (
        ("web/notes/a.md", "`PUSH_MS` is 5", "web/push.ts:1"),
        ("api/AGENTS.md", "`PUSH_MS` is 5", "api/push.ts:1"),
        ("web/AGENTS.md", "`npm run bake`", "web/package.json:2"),
        ("notes/a.md", "`npm run bake`", "package.json:2"),
    ):
        home = subproject_of(repository, repo.folder / memory)
        assert best_lines(repository, SearchedText(), claim, (), home)[0][0].place == place


def test_lines_with_secrets_do_not_use_up_the_places(tmp_path):
    repo = Repository(tmp_path / "kiln")
    files = {f"{n}.yml": f"DB_URL: postgres://ada:hunter{n}@db/kiln" for n in range(6)}
    repo.commit(files | {"db.ts": "connect(settings['DB_URL'])"})
    excerpts = best_lines(TrackedText(repo.folder), SearchedText(), "`DB_URL` is needed")[0]
    assert [each.place for each in excerpts] == ["db.ts:1"]


def test_a_path_with_a_placeholder_needs_only_its_folder(find):
    assert find("See `src/{part}/a.py`, `src/<part>/b.py` and `lib/{part}/c.py`")[1] == ["lib/{part}/c.py"]


def test_a_path_is_read_from_the_top_or_else_from_the_memorys_subproject(tmp_path):
    repo = Repository(tmp_path / "kiln")
    repo.commit({"src/a.py": "x", "web/src/b.py": "y"})
    for home, place in (("", "src/"), ("web/", "web/src/")):
        excerpts = best_lines(TrackedText(repo.folder), SearchedText(), "Code is in `src/`", (), home)[0]
        assert [each.place for each in excerpts] == [place]
