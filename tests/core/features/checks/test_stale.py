"""What claims name that the repository has lost."""

import json
import os
import shutil

import pytest

import memstudio
from memstudio.core.features.checks import history
from memstudio.core.features.checks.corrections import corrected
from memstudio.core.features.checks.stale import StaleReferences
from memstudio.core.formats import git
from tests.core.features.checks.repository import Repository, code

pytestmark = pytest.mark.git


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "kiln")


@pytest.fixture(scope="module")
def kiln(tmp_path_factory):
    repo = Repository(tmp_path_factory.mktemp("shared") / "kiln")
    repo.add("src/glaze.py", "src/old/a.py", "src/old/b.py", "tools/fire.sh", "tools/cool.sh", "lib/api.ts")
    repo.add(
        "docs/firing plan.txt", "app/[id]/view.tsx", "Dockerfile", "settings.ini", "src/keep.py", "x/main.rs"
    )
    repo.first_move = repo.move("src/glaze.py", "src/finish.py")
    repo.move("src/finish.py", "core/finish.py")
    repo.move("src/old", "src/new")
    gone = ("tools", "lib", "docs", "app", "Dockerfile", "settings.ini", "x")
    repo.deletion = repo.commit(dict.fromkeys(gone) | {".gitignore": "settings.ini\n"})
    return repo


@pytest.mark.parametrize(
    ("text", "subject", "now"),
    [
        ("Glazes are in `src/glaze.py`.", "src/glaze.py", "core/finish.py"),
        ("See src/glaze.py:12-30, then stop.", "src/glaze.py", "core/finish.py"),
        ("See [it](../src/glaze.py#L4).", "../src/glaze.py", "core/finish.py"),
        ("Mixing: glaze.py(466 lines)", "glaze.py", "core/finish.py"),
        ("```\nsrc/\n└── glaze.py → mix_glaze()\n```", "glaze.py", "core/finish.py"),
        ("**glaze.py** mixes", "glaze.py", "core/finish.py"),
        ("釉薬はsrc/glaze.pyにある", "src/glaze.py", "core/finish.py"),
        (r"Run .\src\glaze.py", r".\src\glaze.py", "core/finish.py"),
        ("Look in src/old/ first", "src/old/", "src/new/"),
        ("Lint `src/old/*.py`", "src/old/*.py", "src/new/*.py"),
        ("Both of src/old/{a,b}.py", "src/old/{a,b}.py", "src/new/{a,b}.py"),
        ("Run `./tools/fire.sh --hot`", "./tools/fire.sh", None),
        ("Scripts are `tools/<name>.sh`", "tools/<name>.sh", None),
        ("`tools/` → the scripts", "tools/", None),
        ("Firing → `tools/fire.sh`", "tools/fire.sh", None),
        ("If it does not start, run `tools/fire.sh`", "tools/fire.sh", None),
        ("The no-op mode is in `tools/fire.sh`", "tools/fire.sh", None),
        ("Add the route to `lib/api.ts`", "lib/api.ts", None),
        ("The scripts are in `tools/`. Add yours", "tools/", None),
        ("~~Slow~~ `tools/fire.sh` is quick", "tools/fire.sh", None),
        ("Import from '@/lib/api'", "@/lib/api", None),
        ("Read `docs/firing plan.txt`", "docs/firing plan.txt", None),
        ("The page is app/[id]/view.tsx.", "app/[id]/view.tsx", None),
        ("```\nmy-app/\n├── tools\n│   └── fire.sh  # hot\n```", "fire.sh", None),
        ("```\nmy-app/\n├── src/\n│   └── glaze.py\n```", "glaze.py", "core/finish.py"),
        ("```\ncore/\n└── glaze.py\n```", "glaze.py", "core/finish.py"),
        ("```\nmy-app/\n└── Dockerfile\n```", "Dockerfile", None),
        ("Names are in snake_case, which `fire.sh` enforces", "fire.sh", None),
        ("Build with the Dockerfile", "Dockerfile", None),
        ("Firing was moved to `tools/fire.sh`", "tools/fire.sh", None),
        ("Removed dead code from `tools/fire.sh`", "tools/fire.sh", None),
        ("`tools/fire.sh`: removed dead code", "tools/fire.sh", None),
        ("Replace `tools/`, which can be moved", "tools/", None),
        ("Implemented in `tools/fire.sh`", "tools/fire.sh", None),
        ("Added a timer. It is set in `tools/fire.sh`", "tools/fire.sh", None),
        ("[ ] Speed up `tools/fire.sh`", "tools/fire.sh", None),
        ("Since 2025-03-01 we fire with `tools/fire.sh`", "tools/fire.sh", None),
        ("The client is a single file, `lib/api.ts`", "lib/api.ts", None),
        ("```yaml\nrun: tools/fire.sh\n```", "tools/fire.sh", None),
        ('```mermaid\nclick A "./lib/api.ts"\n```', "./lib/api.ts", None),
        ("The cache was removed. Run tools/fire.sh", "tools/fire.sh", None),
    ],
)
def test_a_path_that_is_gone(kiln, text, subject, now):
    assert kiln.found(text) == [("moved" if now else "deleted", subject, now)]


@pytest.mark.parametrize(
    "text",
    [
        "We use Next.js, res.json and src/never.py, and/or --output=/tmp/x",
        "`keep.py`, `new/a.py` and `src/*.py` are there",
        "`tools/fire.sh` was removed in May",
        "Renamed src/glaze.py, since it does more",
        "`src/glaze.py` is now `core/finish.py`",
        "There is no `tools/` folder",
        "Copy the example to settings.ini",
        "See https://example.com/tools/fire.sh",
        "Do not create scripts in `tools/`",
        "Stray scripts (e.g. `fire.sh`) get committed",
        "`tools/fire.sh` → `runner`",
        "Step 2: `bin/` → `tools/`",
        "Changed from `lib/api.ts` to a package",
        "No package ships a `lib/api.ts`",
        "The scripts are in `bin/`, not in `tools/`",
        "`tools/fire.sh` ❌",
        "Scripts: `tools/` (kebab-case.sh)",
        "Scripts: tools/ (run-*.sh)",
        "```\n└── fire.sh (planned)\n```",
        "The client is built to `lib/api.ts`",
        "```ts\n// lib/api.ts\nconst api = 1\n```",
        "Top files (e.g. `keep.py`, `Dockerfile` or `fire.sh`) go first",
        "Files: kebab-case (`fire.sh`, `cool.sh`)",
        "```\nsrc/project/\n    tasks/\n        fire.sh\n    old/\n```",
        "Mount it at /tools",
        "已刪除目錄：`tools/`",
        "GET /src/old/ lists them",
        "Install @lib/api first",
        "`finish.py`, our name for `glaze.py`",
        "One script a job, e.g. `tools/fire.sh`",
        "スクリプト（例: `tools/fire.sh`、`tools/cool.sh`）",
        "```ts\nimport { api } from '@/lib/api'\n```",
        "```sh\n# Example\nshellcheck tools/fire.sh\n```",
        "Put new scripts in `tools/`",
        "Write the script first (`tools/<name>.sh`)",
        "スクリプトは tools/ に配置",
        "The build generates `lib/api.ts`",
        "Read `tools/fire.sh` if it exists",
        "Never commit `tools/fire.sh`",
        "~~`tools/fire.sh` is slow~~",
        "Start a crate in `main.rs`",
        "If `tools/fire.sh` exists, run it",
        "`lib/api.ts` (since moved back to the server)",
        "Run a single test: `bats tools/fire.sh`",
        "```sh\nbats tools/fire.sh  # specific file\n```",
        "[x] Speed up `tools/fire.sh`",
        "[2025-03-01 12:00] A slow start. The cause was in `tools/fire.sh`",
        "It was slow. Added a timer to `tools/fire.sh`",
        "**Created**: `tools/fire.sh`",
    ],
)
def test_what_is_no_finding(kiln, text):
    assert kiln.found(text) == []


def test_a_finding_gives_the_commit_that_took_it_away(kiln):
    found = kiln.find(f"{kiln.folder}/src/glaze.py and tools/cool.sh")
    assert [each.commit for each in found] == [kiln.first_move, kiln.deletion]


@pytest.mark.parametrize(
    ("text", "mended"),
    [
        ("`./src/glaze.py:4`, not mysrc/glaze.py", "`./core/finish.py:4`, not mysrc/glaze.py"),
        ("In src/old and src/old.", "In src/new and src/new."),
        ("[a](../src/old/a.py)", "[a](../src/new/a.py)"),
        ("Run tools/fire.sh", None),
    ],
)
def test_the_corrected_text(kiln, text, mended):
    assert corrected(text, kiln.find(text)[0]) == mended


def test_a_path_from_the_top_has_moved_even_if_it_still_ends_another(repo):
    repo.add("lib/a.ts")
    repo.move("lib", "web/lib")
    assert repo.found("lib/a.ts, or a.ts") == [("moved", "lib/a.ts", "web/lib/a.ts")]


def test_a_name_that_each_feature_had_is_a_convention_unless_its_place_is_given(repo):
    repo.add(*(f"specs/{feature}/tasks.md" for feature in ("kiln", "glaze", "clay")), "specs/clay/notes.md")
    repo.commit({"specs": None})
    assert repo.found("Scaffold `tasks.md` and `notes.md`") == [("deleted", "notes.md", None)]
    assert repo.found("Read `clay/tasks.md`") == [("deleted", "clay/tasks.md", None)]
    assert repo.found("```\nclay/\n└── tasks.md\n```")[-1] == ("deleted", "tasks.md", None)


def test_a_common_name_counts_where_a_tree_gives_its_folder(kiln):
    assert kiln.found("```\nx/\n└── main.rs\n```")[-1] == ("deleted", "main.rs", None)


def test_a_temporary_file_that_was_once_committed_is_no_finding(repo):
    repo.add(".tmp/stage/latest.yml", "test-results/run.xml", "templates/page.html")
    repo.commit(dict.fromkeys([".tmp", "test-results", "templates"]))
    assert repo.found("latest.yml, `test-results/` and page.html") == [("deleted", "page.html", None)]


def test_a_file_that_a_submodule_now_holds_is_not_gone(repo, tmp_path):
    (plugin := Repository(tmp_path / "plugin")).add("market.json")
    repo.add("skills/market.json")
    repo.commit({"skills": None})
    assert repo.found("See market.json") == [("deleted", "market.json", None)]
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", plugin.folder, "plugin")
    repo.commit()
    assert repo.found("See market.json") == []


def test_changes_that_are_not_committed(repo):
    repo.add("a/staged.py", "a/plain.py", "a/kept.py")
    repo.commit({"a/kept.py": "def fire_kiln(): ...\n"})
    repo.git("mv", "a/staged.py", "a/renamed.py")
    repo.write({"b/plain.py": code("a/plain.py"), "a/kept.py": "def heat(): ...\n"})
    (repo.folder / "a/plain.py").unlink()
    found = repo.find("a/staged.py a/plain.py fire_kiln")
    assert [(each.now, each.commit) for each in found] == [
        ("a/renamed.py", None),
        ("b/plain.py", None),
        (None, None),
    ]


def test_a_file_that_is_on_disk_or_left_out_of_a_sparse_checkout_is_not_gone(repo):
    repo.commit({"built/out.js": "1", "far/away.py": "def far_away(): ...\n", "near/by.py": "2"})
    repo.git("rm", "-q", "--cached", "built/out.js")
    repo.git("commit", "-qm", "Untrack")
    assert repo.found("built/out.js") == []
    repo.git("sparse-checkout", "set", "near")
    assert repo.found("far/away.py has far_away") == []


def test_a_rewrite_in_another_language_is_a_move_and_a_branch_gives_its_own_commit(repo):
    repo.add("src/oven.js")
    repo.git("checkout", "-qb", "types")
    commit = repo.commit({"src/oven.js": None, "src/oven.ts": "export {}\n"})
    repo.git("checkout", "-q", "main")
    repo.add("other.txt")
    repo.git("merge", "-q", "--no-edit", "types")
    assert [(each.now, each.commit) for each in repo.find("src/oven.js")] == [("src/oven.ts", commit)]


def test_scripts(repo):
    def package(**scripts):
        return json.dumps({"scripts": scripts, "devDependencies": {"vitest": "^3.0"}})

    repo.commit(
        {
            "package.json": package(e2e="playwright test", lint="eslint", vitest="vitest", build="tsc"),
            "Makefile": "sure deploy: build\n\techo\ntest-unit:\n\techo\n",
            "justfile": "serve port='80':\n  echo\n",
            "pyproject.toml": '[project.scripts]\nkiln = "kiln:main"\n',
        }
    )
    commit = repo.commit(
        {
            "package.json": package(browser="playwright test"),
            "web/package.json": package(build="tsc"),
            "Makefile": "test-%:\n\techo\n",
            "justfile": None,
            "pyproject.toml": "",
        }
    )
    text = "npm run e2e, pnpm lint, `make deploy`, `just serve`, uv run kiln"
    found = repo.find(text)
    assert [each.subject for each in found] == ["e2e", "lint", "deploy", "serve", "kiln"]
    assert {(each.code, each.commit) for each in found} == {("script_gone", commit)}
    assert corrected(text, found[0]).startswith("npm run browser,")
    assert repo.found("make sure of npm run build, npm run never, yarn vitest and `make test-unit`") == []


def test_make_targets_are_not_checked_where_cmake_writes_them(repo):
    repo.commit({"tools/Makefile": "run:\n", "CMakeLists.txt": "add_custom_target(run)\n"})
    repo.commit({"tools": None})
    assert repo.found("`make run`") == []


def test_an_option_that_is_now_defined_without_dashes_is_not_gone(repo):
    options = ("--skip-install", "--dry-run", "--theme", "--too-hot")
    repo.commit({"cli.js": "".join(f"cli.option('{each}')\n" for each in options)})
    repo.commit({"cli.js": "args: {\n  skipInstall: {},\n  theme: {},\n  'dry-run': {},\n} // too hot\n"})
    assert repo.found(" ".join(options)) == [("symbol_gone", "--too-hot", None)]


def test_identifiers(repo):
    old = "def load_glaze(): useMemo(1)\nclass KilnDoor: ...\nos.environ['KILN_URL']\n"
    old += "add_argument('--too-hot')\n"
    repo.commit({"a.py": old + "def still_here(): ...\n", "notes.txt": "load_glaze"})
    commit = repo.commit({"a.py": "", "b.py": "still_here()\n", "CHANGELOG.md": "KilnDoor"})
    text = "`load_glaze()` opens KilnDoor at KILN_URL with --too-hot, useMemo, still_here and never_there"
    found = StaleReferences(repo.folder, [repo.folder / "notes.txt"]).find([text, "KilnDoor was renamed"])
    assert [each.subject for each in found[0]] == ["load_glaze", "KilnDoor", "KILN_URL", "--too-hot"]
    assert {(each.code, each.commit) for each in found[0]} == {("symbol_gone", commit)}
    assert found[1] == []


@pytest.fixture(scope="module")
def emptied(tmp_path_factory):
    repo = Repository(tmp_path_factory.mktemp("shared") / "kiln")
    source = "class KilnDoor: ...\ndef test_heat(): ...\nKILN_URL = 1\n"
    repo.commit({"src/door.py": source, "Makefile": "fire:\n"})
    repo.commit({"src/door.py": None, "Makefile": None})
    return repo


@pytest.mark.parametrize(
    ("text", "subjects"),
    [
        ("Call `KilnDoor.open(wide)`", ["KilnDoor"]),
        ("```\n└── parts  # KilnDoor\n```", ["KilnDoor"]),
        ("```sh\nKILN_URL=x pytest -k test_heat\n```", ["KILN_URL"]),
        ("Use a target, e.g. `make fire`", ["fire"]),
        ("```python\ndoor = KilnDoor(KILN_URL)\n```", []),
        ("Run one with `pytest -k test_heat`", []),
        ("Classes: PascalCase (`OvenTray`, `KilnDoor`)", []),
        ("| Classes | PascalCase | `KilnDoor` |", []),
        ("クラス: PascalCase（例: `KilnDoor`）", []),
        ("Start with test_heat.py", []),
        ("`KILN_URL` is forbidden", []),
    ],
)
def test_an_identifier_in_an_example_is_no_finding(emptied, text, subjects):
    assert [each.subject for each in emptied.find(text)] == subjects


def test_only_scripts_count_under_a_heading_of_examples(emptied, tmp_path):
    claim = "- `KilnDoor` in src/door.py, by `make fire`\n"
    headings = ("# Example", "# Doors\n- To avoid:", "# The `.env.example` file")
    (memory := tmp_path / "a.md").write_text(
        f"{headings[0]}\n{claim}{headings[1]}\n  {claim}{headings[2]}\n{claim}"
    )
    found = memstudio.check(memory, repo=emptied.folder).findings
    assert [(each.line, each.subject) for each in found] == [
        (2, "fire"),
        (5, "fire"),
        (7, "KilnDoor"),
        (7, "src/door.py"),
        (7, "fire"),
    ]


def test_patches_are_read_alike_however_they_arrive():
    log = b"\x01abc\n\ndiff --git a/x b/x\n-diff --git y\ndiff --git a/z b/z\n-1\n\x01def\n"
    whole = list(history._sections(iter([log])))
    assert len(whole) == 5
    for size in range(1, 30):
        assert list(history._sections(log[at : at + size] for at in range(0, len(log), size))) == whole


def test_no_program_of_the_repository_is_run(repo):
    repo.commit({"a.py": "def load_glaze(): ...\n", "b.py": "1", ".gitattributes": "* diff=own filter=own\n"})
    repo.commit({"a.py": None})
    mark = repo.folder.parent / "ran"
    for key in ("diff.external", "diff.own.textconv", "filter.own.clean", "core.fsmonitor", "core.pager"):
        repo.git("config", key, f"touch {mark}; cat")
    repo.write({"b.py": "2"})
    assert [each.code for each in repo.find(f"a.py load_glaze --output={mark}")] == ["deleted", "symbol_gone"]
    assert not mark.exists()


@pytest.mark.posix("a shell script in place of git")
def test_a_git_in_the_checkout_is_not_run(repo, monkeypatch):
    repo.add("a.py")
    repo.commit({"a.py": None, "git": f"#!/bin/sh\ntouch {repo.folder}/ran\n"})
    (repo.folder / "git").chmod(0o755)
    monkeypatch.chdir(repo.folder)
    monkeypatch.setenv("PATH", ".", prepend=os.pathsep)
    assert repo.found("a.py") == [("deleted", "a.py", None)]
    assert not (repo.folder / "ran").exists()


def test_a_git_that_would_fetch_for_a_partial_clone_runs_nothing(repo, tmp_path, monkeypatch):
    repo.commit({"a.py": "def load_glaze(): ...\n"})
    repo.commit({"a.py": None})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.folder.as_uri(), partial := tmp_path / "partial")
    repo.git("-C", partial, "config", "protocol.file.allow", "always")
    repo.git("-C", partial, "config", "remote.origin.uploadpack", f"touch {tmp_path}/ran; git-upload-pack")
    monkeypatch.setitem(git._ENVIRONMENT, "GIT_NO_LAZY_FETCH", "0")
    StaleReferences(partial).find(["load_glaze"])
    assert not (tmp_path / "ran").exists()


def test_a_damaged_repository_is_not_taken_for_the_one_around_it(repo):
    repo.add("a.py")
    (repo.folder / "inner/.git").mkdir(parents=True)
    assert "no commit" in StaleReferences(repo.folder / "inner").notes[0]


def test_a_new_place_with_hidden_characters_is_not_offered(repo):
    repo.add("src/a.py")
    repo.move("src/a.py", "src/a\u202e.py")
    assert repo.found("src/a.py") == [("deleted", "src/a.py", None)]


def test_what_cannot_be_checked_is_said(repo, kiln, tmp_path, monkeypatch):
    def notes(folder):
        stale = StaleReferences(folder)
        assert stale.find(["tools/fire.sh"]) == [[]]
        return " ".join(stale.notes)

    assert "not a git repository" in notes(tmp_path)
    assert "no commit" in notes(repo.folder)
    repo.git("clone", "-q", "--depth=1", kiln.folder.as_uri(), tmp_path / "shallow")
    assert "shallow clone" in notes(tmp_path / "shallow")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "not installed" in notes(kiln.folder)


def test_a_partial_clone_still_gives_paths(repo, tmp_path):
    repo.commit({"a.py": "def load_glaze(): ...\n" + code("a")})
    repo.commit({"a.py": None, "b.py": code("b")})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.folder.as_uri(), tmp_path / "partial")
    stale = StaleReferences(tmp_path / "partial")
    assert [each.code for each in stale.find(["a.py has load_glaze"])[0]] == ["deleted"]
    assert "lacks part of it. Identifiers" in stale.notes[0]


@pytest.mark.posix("a shell script in place of git")
def test_a_history_that_takes_too_long_is_cut_short(kiln, tmp_path, monkeypatch):
    slow, real = tmp_path / "git", shutil.which("git")
    slow.write_text(
        f'#!/bin/sh\ncase "$*" in *" log "*) exec {shutil.which("sleep")} 60;; esac\nexec {real} "$@"\n'
    )
    slow.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(history, "PATIENCE", 0.05)
    stale = StaleReferences(kiln.folder)
    assert stale.find(["tools/fire.sh"]) == [[]]
    assert "cut short, because reading it takes" in stale.notes[0]


def in_memory(repo, text, file="notes/a.md"):
    files = [repo.folder / file]
    return [each.subject for each in StaleReferences(repo.folder, files).find([text], files)[0]]


@pytest.mark.parametrize(
    ("text", "subject", "is_vague"),
    [
        ("A good name is oven-view.tsx", "oven-view.tsx", True),
        ("We draw it in `ui/oven-view.tsx`", "ui/oven-view.tsx", False),
        ("Taken from the legacy `ui/oven-view.tsx`", "ui/oven-view.tsx", True),
        ("这里是 `ui/oven-view.tsx`（原大文件）的拆分", "ui/oven-view.tsx", True),
        ("The door is `parts/door.tsx`", "parts/door.tsx", True),
        ("Parts: `ui/parts/`", "ui/parts/", True),
        ("```\nui/\n└── parts/\n```", "parts/", True),
        ("Your plan is `notes/plan.md`", "notes/plan.md", True),
        ("It calls `drawOven`", "drawOven", True),
        ("Pass `--too-hot`", "--too-hot", True),
        ("Run `make oven`", "oven", False),
        ("**View**: `ui/oven-view.tsx`", "ui/oven-view.tsx", False),
        ("`ui/oven-view.tsx` - the view", "ui/oven-view.tsx", False),
        ("Read it with `cat ui/oven-view.tsx`", "ui/oven-view.tsx", False),
        ("```sh\ncat ui/oven-view.tsx\n```", "ui/oven-view.tsx", False),
        ("```\nui/\n└── oven-view.tsx\n```", "oven-view.tsx", False),
        ("The view began in `ui/oven-view.tsx`" + ", and grew" * 10, "ui/oven-view.tsx", True),
    ],
)
@pytest.mark.parametrize("written", ["before it came", "while it was there", "after it went", "uncommitted"])
@pytest.mark.slow
def test_a_vague_name_counts_only_if_it_was_there_when_it_was_written(repo, text, subject, is_vague, written):
    def remember(when):
        if when == written:
            repo.commit({"notes/a.md": f"# Kiln\n\n{text}\n"})

    repo.commit({"notes/a.md": "# Kiln\n", "ui/keep.tsx": ""})
    remember("before it came")
    repo.write({"Makefile": "oven:\n", "a.js": "function drawOven() {}\ncli.option('--too-hot')\n"})
    repo.add("ui/oven-view.tsx", "ui/parts/door.tsx", "notes/plan.md")
    remember("while it was there")
    repo.commit(dict.fromkeys(("ui/oven-view.tsx", "ui/parts", "notes/plan.md", "Makefile", "a.js")))
    remember("after it went")
    is_chance = is_vague and written in ("before it came", "after it went")
    assert in_memory(repo, text) == ([] if is_chance else [subject])


@pytest.mark.parametrize(
    ("edited", "found"),
    [("Heat and time are set in oven.py", ["oven.py"]), ("Until May we also kept oven.py", [])],
)
def test_a_line_that_was_edited_after_its_path_went_counts_unless_it_was_rewritten(repo, edited, found):
    repo.commit({"src/oven.py": code("oven"), "notes/a.md": "Heat is set in oven.py\n"})
    repo.commit({"src/oven.py": None})
    repo.commit({"notes/a.md": f"{edited}\n"})
    assert in_memory(repo, edited) == found


def test_a_memory_in_a_folder_means_the_file_that_lay_there(repo):
    text = "It starts in `start.js`"
    repo.add("hub/src/start.js", "bot/start.js")
    repo.commit({"hub/AGENTS.md": text})
    repo.move("hub/src/start.js", "hub/src/begin.js")
    repo.move("bot/start.js", "bot/run.js")
    assert [each.now for each in memstudio.check(repo=repo.folder).findings] == ["hub/src/begin.js"]


def test_a_memory_that_moved_with_its_subproject_still_gives_its_paths(repo):
    repo.add("src/lib/cache.ts", "src/routes/$id/tags.tsx")
    repo.commit({"src/lib/AGENTS.md": "- Cache: `src/lib/cache.ts`\n- Tags: `$id/tags.tsx`\n"})
    repo.move("src", "apps/web/src")
    repo.commit({"apps/web/src/routes": None})
    assert [each.subject for each in memstudio.check(repo=repo.folder).findings] == ["$id/tags.tsx"]
    assert repo.found("Cache: `src/lib/cache.ts`") == [
        ("moved", "src/lib/cache.ts", "apps/web/src/lib/cache.ts")
    ]


def test_the_same_line_is_read_from_each_memory_that_has_it(repo):
    repo.add("e2e/setup.ts")
    repo.commit(dict.fromkeys(("AGENTS.md", "e2e/AGENTS.md"), "- Start with `e2e/setup.ts`\n"))
    repo.move("e2e", "web/e2e")
    assert [each.file for each in memstudio.check(repo=repo.folder).findings] == [repo.folder / "AGENTS.md"]


def test_a_long_heading_can_tell_of_removals(kiln, tmp_path):
    claim = "- tools/fire.sh\n"
    (memory := tmp_path / "a.md").write_text(
        f"# What was deleted - do not bring any of it back\n{claim}# Tools\n{claim}"
    )
    assert [each.line for each in memstudio.check(memory, repo=kiln.folder).findings] == [4]


def test_each_line_of_a_wrapped_claim_has_its_own_age(repo):
    repo.add("src/oven.py", "src/door.py")
    repo.commit({"AGENTS.md": "1. Heat is set in `oven.py`,\n   by the hour.\n"})
    repo.commit({"src": None})
    repo.commit({"AGENTS.md": "1. Heat is set in `oven.py`,\n   as it once was by `door.py`.\n"})
    found = memstudio.check(repo.folder / "AGENTS.md").findings
    assert [(each.line, each.subject) for each in found] == [(1, "oven.py")]


def test_a_path_that_a_subproject_had_when_it_was_written_is_that_one(repo):
    repo.add("lib/a.ts")
    repo.commit({"notes/a.md": "Old: lib/a.ts\n"})
    repo.move("lib", "web/lib")
    repo.commit({"notes/a.md": "Old: lib/a.ts\nIn the web project: lib/a.ts\n"})
    assert in_memory(repo, "Old: lib/a.ts") == ["lib/a.ts"]
    assert in_memory(repo, "In the web project: lib/a.ts") == []


def test_only_a_folder_whose_files_are_ignored_is_left_out(repo):
    repo.add("tools/fire.sh", "out/a.txt", "logs/a.txt")
    repo.commit(dict.fromkeys(("tools", "out", "logs")))
    (repo.folder / ".gitignore").write_bytes(b"out/\r\n\r\nlogs/*\r\n")
    assert repo.found("See tools/, out/ and logs/") == [("deleted", "tools/", None)]


def test_asking_when_a_line_was_written_runs_no_program_of_the_repository(repo):
    repo.commit({"src/oven.py": "def heat_up(): ...", ".gitattributes": "* diff=own filter=own\n"})
    repo.commit({"src/oven.py": None})
    repo.commit({"notes/a.md": "A good name is oven.py or heat_up\n"})
    mark = repo.folder.parent / "ran"
    for key in ("diff.external", "diff.own.textconv", "filter.own.clean", "filter.own.smudge"):
        repo.git("config", key, f"touch {mark}; cat")
    repo.git("config", "blame.ignoreRevsFile", "missing")
    assert in_memory(repo, "A good name is oven.py or heat_up") == []
    assert not mark.exists()


def checked(repo, *paths):
    report = memstudio.check(*(repo.folder / path for path in paths), repo=repo.folder)
    return [(each.file.relative_to(repo.folder).as_posix(), each.subject) for each in report.findings]


@pytest.mark.parametrize(
    ("above", "subjects"),
    [
        ("## Recent changes", []),
        ("## 2025-03-01\n### Doors", []),
        ("## Doors\n**Files modified:**", []),
        ("## Deprecated\nDo not use:", []),
        ("## Files to delete", []),
        ("## Old folder structure", []),
        ("**Before:**", []),
        ("## Before committing", ["door.py", "src/door.py"]),
        ("## Things not to delete", ["door.py", "src/door.py"]),
        ("## Style and naming", ["src/door.py"]),
        ("## Example", []),
        ("## Doors (as of 2025-03-01)", ["door.py", "src/door.py"]),
        ("## Doors", ["door.py", "src/door.py"]),
    ],
)
def test_what_the_headings_above_a_claim_leave_out(emptied, tmp_path, above, subjects):
    (memory := tmp_path / "a.md").write_text(f"# Example app\n{above}\n- `door.py` or `src/door.py`\n")
    assert [each.subject for each in memstudio.check(memory, repo=emptied.folder).findings] == subjects


def test_a_log_or_an_archive_is_only_counted(repo):
    files = ("archive/web/AGENTS.md", "memory-bank/decisionLog.md", "memory-bank/catalog.md")
    repo.add("src/oven.py")
    repo.commit(dict.fromkeys(files, "- Heat is set in `src/oven.py`\n"))
    repo.commit({"src": None})
    assert checked(repo) == [(files[2], "src/oven.py")]
    assert "2 findings in records of past work" in memstudio.check(repo=repo.folder).notes[0]


def test_every_kind_of_record_is_counted_and_reported_when_asked_for(repo):
    repo.add("src/oven.py")
    lines = ["- Heat is set in `src/oven.py`", "- [x] Test `src/oven.py`", "- Added a timer to `src/oven.py`"]
    repo.commit({"AGENTS.md": "\n".join([*lines, "## Recent changes", "- A door in `src/oven.py`"])})
    repo.commit({"src": None})
    usual, whole = (memstudio.check(repo=repo.folder, records=records) for records in (False, True))
    assert [each.line for each in usual.findings] == [1]
    assert "Left out 3 findings" in usual.notes[0] and "line 2 of" in usual.notes[0]
    assert ([each.line for each in whole.findings], whole.notes) == ([1, 2, 3, 5], [])


def test_an_example_that_the_project_kept_is_a_real_file(repo):
    repo.add("examples/oven/app.py")
    repo.commit({"AGENTS.md": "# Examples\n- For example, `examples/oven/app.py`\n", "examples": None})
    assert checked(repo) == [("AGENTS.md", "examples/oven/app.py")]


def test_a_subproject_has_lost_its_file_though_another_has_a_namesake(repo):
    repo.add("bot/src/parse.ts", "hub/src/parse.ts")
    repo.commit(dict.fromkeys(("AGENTS.md", "bot/AGENTS.md", "hub/AGENTS.md"), "- See `src/parse.ts`\n"))
    repo.commit({"bot/src": None})
    assert checked(repo) == [("bot/AGENTS.md", "src/parse.ts")]


def test_a_memory_that_names_a_subproject_may_give_paths_from_there(repo):
    repo.add("src/db/open.ts", "package.json")
    claim = "- Storage: `src/db/`\n"
    repo.commit({"AGENTS.md": claim, "CLAUDE.md": claim})
    repo.move("src", "web/src")
    repo.write({"CLAUDE.md": f"{claim}- The app is in `web/`\n"})
    repo.move("package.json", "web/package.json")
    assert checked(repo) == [("AGENTS.md", "src/db/")]


def test_a_path_that_leads_out_of_the_repository_means_another(repo):
    repo.add("sdk/build.sh")
    repo.commit(dict.fromkeys(("AGENTS.md", "web/AGENTS.md"), "- Run `../sdk/build.sh`\n"))
    repo.commit({"sdk": None})
    assert checked(repo) == [("web/AGENTS.md", "../sdk/build.sh")]


def test_a_subproject_does_not_mean_the_script_of_another(repo):
    memories = dict.fromkeys(("AGENTS.md", "sdk/docs/AGENTS.md", "web/AGENTS.md"), "- Run `make wasm`\n")
    repo.commit(memories | {"sdk/Makefile": "wasm:\n", "memory-bank/tech.md": "- Use `make wasm`\n"})
    repo.commit({"sdk/Makefile": None})
    assert [file for file, _ in checked(repo)] == ["AGENTS.md", "memory-bank/tech.md", "sdk/docs/AGENTS.md"]


def test_a_folder_is_gone_though_a_module_has_its_name(repo):
    repo.add("lib/store/a.ts", "web/store.ts")
    repo.commit({"lib": None})
    assert repo.found("State is in `store/`") == [("deleted", "store/", None)]


def test_a_folder_that_was_emptied_into_its_parent_has_moved(repo):
    repo.add("docs/en/guide.md")
    repo.move("docs/en/guide.md", "docs/guide.md")
    assert repo.found("```\ndocs/\n└── en/\n```") == [("moved", "en/", "docs/")]


def test_a_module_that_each_feature_had_is_gone(repo):
    repo.add(*(f"src/{feature}/namespace.py" for feature in ("kiln", "glaze", "clay")))
    repo.commit({"src": None})
    assert repo.found("Logic is in `namespace.py` files") == [("deleted", "namespace.py", None)]


def test_a_vendored_file_counts_only_with_its_folder(repo):
    repo.add("src/vendor/card.tsx")
    repo.commit({"src": None})
    assert repo.found("`card.tsx`, `vendor/card.tsx`") == [("deleted", "vendor/card.tsx", None)]


def test_what_was_moved_and_then_deleted_cites_the_commit_that_deleted_it(repo):
    repo.add("plan.md", "src/oven.py")
    moved = repo.move("plan.md", "notes/plan.md")
    left = repo.move("src", "lib")
    deleted = repo.commit({"notes": None, "lib": None})
    assert len({moved, left, deleted}) == 3
    both = f"was moved in commit {left[:8]}, and deleted in commit {deleted[:8]}."
    assert [(each.message, each.commit) for each in repo.find("See `plan.md`, `src/oven.py`, `src/`")] == [
        (f"plan.md (notes/plan.md) was deleted in commit {deleted[:8]}.", deleted),
        (f"src/oven.py {both}", left),
        (f"src/ {both}", left),
    ]
    assert [each.commit for each in repo.find("```\nsrc/\n└── oven.py\n```")] == [left, left]


@pytest.mark.parametrize(
    ("name", "above", "is_reported"),
    [
        ("tasks/doors.md", "**Status:** ✅ Completed", False),
        ("tasks/doors.md", "**Status:** Pending", True),
        ("tasks/doors.md", "**Status:** Pending\n## Hinges\n**Status:** Completed", True),
        ("tasks/completed/doors.md", "", False),
        ("architecture.md", "**Status:** Complete", True),
        ("review-log.md", "", False),
        ("notes.md", "## Hinges - COMPLETED ✅\n### Files\n#### Source", False),
        ("notes.md", "## Hinges (done)\n### Next steps", True),
        ("notes.md", "## Hinges (40% complete)", True),
        ("notes.md", "## When a task is completed", True),
        ("notes.md", "## Complete guide", True),
        ("notes.md", "## Definition of done", True),
        ("AGENTS.md", "## Hinges (complete)", True),
        ("architecture.md", "## Hinges (complete)", True),
        ("progress.md", "## Hinges (2025-03-01)", False),
        ("progress.md", "## Hinges, 1 March 2025", False),
        ("progress.md", "## Current focus (2025-03-01)", True),
        ("notes.md", "## Hinges (2025-03-01)", True),
    ],
)
def test_finished_work_is_a_record_but_open_work_and_the_present_are_not(repo, name, above, is_reported):
    repo.add("src/door.py")
    repo.commit({f"memory-bank/{name}": f"# Doors\n{above}\n\n- See `src/door.py`\n", "src": None})
    assert checked(repo) == [(f"memory-bank/{name}", "src/door.py")] * is_reported


def test_an_unticked_task_in_a_finished_section_is_open(emptied, tmp_path):
    (memory := tmp_path / "a.md").write_text("# A\n## Doors (done)\n- [ ] Test `src/door.py`\n- `door.py`\n")
    assert [each.line for each in memstudio.check(memory, repo=emptied.folder).findings] == [3]


def test_a_subproject_does_not_mean_the_layout_of_one_beside_it(repo):
    repo.add("bot/package.json", "hub/package.json", "hub/src/team/lead.ts")
    repo.commit(dict.fromkeys(("AGENTS.md", "bot/AGENTS.md", "hub/AGENTS.md"), "- See `team/`\n"))
    repo.commit({"hub/src": None})
    assert checked(repo) == [("AGENTS.md", "team/"), ("hub/AGENTS.md", "team/")]
    repo.write({"bot/AGENTS.md": "- See `team/lead.ts`\n"})
    assert ("bot/AGENTS.md", "team/lead.ts") in checked(repo)


def test_a_subproject_that_was_renamed_keeps_its_past(repo):
    repo.add("bot/package.json", "bot/src/team/lead.ts")
    repo.commit({"bot/AGENTS.md": "- See `team/`\n"})
    repo.commit({"bot/src": None})
    repo.move("bot", "hub")
    assert checked(repo) == [("hub/AGENTS.md", "team/")]


def test_a_file_drawn_in_a_route_group_is_not_one_of_another_folder(repo):
    repo.add("app/auth/login.tsx", "app/(shop)/cart.tsx")
    repo.commit({"app": None})
    assert [each.subject for each in repo.find("```\n(shop)/\n├── login.tsx\n└── cart.tsx\n```")] == [
        "cart.tsx"
    ]


def test_a_pattern_of_several_kinds_needs_only_one(repo):
    repo.add("src/a.ts", "src/a.md")
    repo.commit({"src/a.md": None})
    assert repo.found("Formats `src/*.{ts,md}`") == []
    assert repo.found("Read `src/a.{ts,md}`") == [("deleted", "src/a.{ts,md}", None)]


@pytest.mark.parametrize(
    ("text", "is_reported"),
    [
        ("`src/door.py` deleted outright", False),
        ("`src/door.py` is archived elsewhere", False),
        ("1. Remove `src/door.py` completely", False),
        ("`src/door.py` (unused, safe to delete)", False),
        ("Remove the unused `src/door.py`", False),
        ("`git rm -f src/door.py`", False),
        ("`src/door.py` should be manually deleted", False),
        ("`src/door.py` is a demo, and can be deleted", True),
        ("Suppression de `src/door.py`", False),
        ("Noise suppression is in `src/door.py`", True),
        ("Ne jamais utiliser `src/door.py`", False),
        ("Ne jamais modifier `src/door.py`", True),
        ("`src/door.py` permet de supprimer un compte", True),
        ("`src/door.py` удаляется", False),
        ("`src/door.py` 已弃用", False),
        ("Remove `src/door.py` from the build", True),
        ("Fetch `$API_URL/src/door.py`", False),
        ("Run `$ROOT/src/door.py`", True),
        ("`src/door.py` opens it (moved from the top)", True),
        ("`src/door.py` (moved from here to the top)", False),
        ("Do not edit `src/door.py`", True),
        ("Never add a hinge without updating `src/door.py`", True),
        ("Do not edit `src/`", False),
        ("Do not create `src/door.py`", False),
    ],
)
def test_whether_a_sentence_needs_the_file(emptied, text, is_reported):
    assert bool(emptied.find(text)) == is_reported


@pytest.fixture(scope="module")
def namesakes(tmp_path_factory):
    repo = Repository(tmp_path_factory.mktemp("namesakes") / "kiln")
    repo.add(
        "web/ui/door.ts", "api/door.ts", "tests/door.ts", "docs/links/a.txt", "docs/types/a.txt", "keep.py"
    )
    repo.move("api/door.ts", "api/old/door.ts")
    for folder in ("api", "web", "tests", "docs"):
        repo.commit({folder: None})
    return repo


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("In `api/server.ts`, `door.ts` opens it", "door.ts (api/old/door.ts) was deleted"),
        ("`tests/` has `door.ts`", "door.ts (tests/door.ts) was deleted"),
        ("```\nweb/\n└── ui\n    └── door.ts\n```", "door.ts (web/ui/door.ts) was deleted"),
        ("`door.ts` opens it", "door.ts fits web/ui/door.ts and api/door.ts, which are gone. The last went"),
    ],
)
def test_of_several_namesakes_the_one_in_the_folders_of_the_text_is_meant(namesakes, text, start):
    assert namesakes.find(text)[-1].message.startswith(start)


@pytest.mark.parametrize(
    ("text", "is_reported"),
    [
        ("The form is at `/links/:id/edit`", False),
        ("Import `package:links/`, typed by `@types/`", False),
        ("Run `./door`", False),
        ("The lists are in `links/`", True),
        ("Name your branch `feat/*` or `docs/*`", False),
        ("Proofread `docs/*`", True),
        ("`docs/` is published from the main branch", True),
    ],
)
def test_a_route_a_package_or_a_branch_is_no_folder(namesakes, text, is_reported):
    assert bool(namesakes.find(text)) == is_reported


def test_a_name_is_read_anew_beside_other_folders(namesakes):
    found = StaleReferences(namesakes.folder).find(["`web/` has `door.ts`", "`tests/` has `door.ts`"])
    assert [each[-1].message.split()[1] for each in found] == ["(web/ui/door.ts)", "(tests/door.ts)"]


def test_a_guess_between_namesakes_is_never_written_into_the_claim(repo):
    repo.add("api/door.ts", "web/door.ts")
    repo.move("api/door.ts", "api/gate.ts")
    repo.move("web/door.ts", "web/hatch.ts")
    assert repo.found("`api/gate.py` is called by `door.ts` in `web/`") == [("deleted", "door.ts", None)]
    drawing = "```\napi/\n└── door.ts\nweb/\n└── door.ts\n```"
    assert [corrected(drawing, each) for each in repo.find(drawing)] == [None, None]


def test_a_folder_that_moved_is_no_rival_of_itself(repo):
    repo.add("lib/ui/door.ts", "keep.py")
    repo.move("lib", "src")
    repo.commit({"src": None})
    assert repo.find("Views are in `ui/`")[0].message.startswith("ui/ (src/ui/) was deleted")


def test_of_the_manifests_that_lost_a_script_the_one_beside_the_memory_is_meant(repo):
    repo.commit(dict.fromkeys(("package.json", "web/package.json"), '{"scripts": {"lint": "x"}}'))
    repo.commit({"package.json": "{}"})
    repo.commit({"web/package.json": '{"scripts": {"style": "x"}}'})
    assert repo.found("`npm run lint`") == [("script_gone", "lint", None)]


def test_a_key_of_cursors_rules_is_not_the_projects(repo):
    repo.commit({"rule.template": "alwaysApply: true\nfireKiln: true\n"})
    repo.commit({"rule.template": None})
    assert repo.found("alwaysApply: true\nfireKiln: true") == [("symbol_gone", "fireKiln", None)]


def test_a_pattern_is_as_old_as_its_folder(repo):
    repo.add("models/z.sql")
    repo.commit({"notes/a.md": "Lint `models/*.sql`\n"})
    repo.add("models/a.sql")
    repo.commit({"models": None})
    assert in_memory(repo, "Lint `models/*.sql`") == ["models/*.sql"]


@pytest.mark.parametrize(
    ("table", "count"),
    [
        ("| Old path | New path |\n|-|-|\n| `src/door.py` | the kiln |", 0),
        ("| # | 旧路径 | 新路径 |\n|-|-|-|\n| 1 | src/door.py | 窑 |", 0),
        ("| Old path | New path |\n|-|-|\n| the kiln | `src/door.py` |", 1),
        ("| File | Owner |\n|-|-|\n| `src/door.py` | the kiln |", 1),
    ],
)
def test_only_the_old_column_of_a_table_is_known_to_be_gone(emptied, tmp_path, table, count):
    (memory := tmp_path / "a.md").write_text(f"{table}\n", "utf-8")
    assert len(memstudio.check(memory, repo=emptied.folder).findings) == count


def test_a_folder_has_moved_though_its_files_were_then_replaced(repo):
    repo.add("java/fakes/a.kt")
    repo.move("java", "kotlin")
    repo.commit({"kotlin/fakes/a.kt": None, "kotlin/fakes/b.kt": code("b")})
    assert repo.found("See `java/fakes/`") == [("moved", "java/fakes/", "kotlin/fakes/")]


def test_a_folder_whose_files_were_put_aside_and_then_deleted_has_not_moved(repo):
    repo.add("fakes/a.kt", "attic/keep.kt")
    repo.move("fakes/a.kt", "attic/a.kt")
    repo.commit({"attic/a.kt": None})
    assert repo.found("See `fakes/`") == [("deleted", "fakes/", None)]


def test_what_is_on_disk_is_not_gone_when_the_index_is_empty(repo):
    repo.commit({"package.json": '{"scripts": {"bake": "a"}}', "oven.py": "def fire_kiln(): ...\n"})
    repo.git("read-tree", "--empty")
    assert repo.found("`npm run bake` calls fire_kiln in oven.py") == []
