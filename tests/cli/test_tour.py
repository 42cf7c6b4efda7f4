"""The manual's tour is followed as a reader would, and every command prints what the page shows."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from memstudio.cli import root

TOUR = Path(__file__).parents[2] / "docs" / "tour.md"
BLOCK = re.compile(r"(?ms)(?:as `(\S+)`:\n\n)?^```\w+\n(.*?)^```")
COMMAND = re.compile(r"(?m)^\$ (.+)\n((?:(?!\$ ).*\n)*)")
DIFFERS_EACH_TIME = re.compile(r"ulid:\w{26}|(?<=commit )[0-9a-f]{8}")


def run(line, monkeypatch):
    program, *arguments = shlex.split(line)
    if program == "memstudio":
        return CliRunner().invoke(root, arguments, catch_exceptions=False).output
    if program == "cat":
        return Path(arguments[0]).read_text("utf-8")
    if program == "mkdir":
        Path(arguments[0]).mkdir()
    elif program == "cd":
        monkeypatch.chdir(arguments[0])
    elif program == "export":
        monkeypatch.setenv(*arguments[0].split("="))
    else:
        assert program == "git"
        author = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
        return subprocess.check_output(["git", *author, *arguments], text=True)
    return ""


@pytest.mark.git
def test_the_tour_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = TOUR.read_text("utf-8")
    ours = {}  # the page's ids and commits, with those of this run
    followed = 0

    def as_ours(text):
        return DIFFERS_EACH_TIME.sub(lambda found: ours[found[0]], text)

    for name, block in BLOCK.findall(page):
        if name:
            Path(name).write_text(block, "utf-8")
        for line, shown in COMMAND.findall(block):
            printed = run(as_ours(line), monkeypatch)
            printed = printed.replace(str(tmp_path.resolve()), "/home/ada").replace(os.sep, "/")
            for theirs, own in zip(*map(DIFFERS_EACH_TIME.findall, (shown, printed)), strict=False):
                ours.setdefault(theirs, own)
            assert printed == as_ours(shown), line
            followed += 1
    assert followed == page.count("\n$ ") > 0
