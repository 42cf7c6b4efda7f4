"""Random edits by an agent against random decisions, kills, and writes at the worst moment."""

import itertools
import json
import random
import re
import textwrap
from contextlib import suppress

import pytest

from memstudio import ConflictError, RefusedError
from memstudio.core.store.commit import Commit
from tests.core.features.links.chance import SEEDS, STEPS, WORDS, mishap, mishap_at
from tests.core.features.links.linked import claim, contents, counts, read, write
from tests.samples import every_claim


class Markdown:
    """Reads and writes as an agent would, with none of the product's code."""

    name = "MEMORY.md"

    def facts(self, text):
        return [" ".join(each.split()) for each in re.findall(r"^[-*] (.*(?:\n  .*)*)", text, re.MULTILINE)]

    def render(self, facts, chance):
        width, marker, end = chance.choice([24, 200]), chance.choice("-*"), chance.choice(["\n", "\r\n"])
        lines = ["# Notes", ""]
        for fact in facts:
            lines += ["", "## More", ""] * (chance.random() < 0.2)
            lines += textwrap.wrap(fact, width, initial_indent=f"{marker} ", subsequent_indent="  ")
        return end.join(lines) + end

    def append(self, text, fact):
        return f"{text}- {fact}  \n"


class MemoryFile:
    name = "memory.jsonl"

    def facts(self, text):
        return [fact for line in text.splitlines() for fact in json.loads(line)["observations"]]

    def render(self, facts, chance):
        separators = chance.choice([(",", ":"), (", ", ": ")])
        sides = {"Even": [f for f in facts if number(f) % 2 == 0], "Odd": [f for f in facts if number(f) % 2]}
        records = [
            {"type": "entity", "name": n, "entityType": "T", "observations": o} for n, o in sides.items()
        ]
        return chance.choice(["\n", "\r\n"]).join(json.dumps(r, separators=separators) for r in records)

    def append(self, text, fact):
        return self.render([*self.facts(text), fact], random.Random(0))


def number(fact):
    return int(re.search(r"\d+", fact)[0])


class Run:
    def __init__(self, workspace, folder, form, seed):
        self.workspace, self.form, self.chance = workspace, form, random.Random(seed)
        self.path, self.made, self.owed = folder / form.name, 0, set()
        write(self.path, form.render([self.fact() for _ in range(6)], self.chance))

    def fact(self):
        self.made += 1
        return f"Fact {self.made} is {' '.join(self.chance.sample(WORDS, 5))}"

    def facts(self):
        return self.form.facts(read(self.path))

    def append(self):
        self.owed.add(fact := self.fact())
        write(self.path, self.form.append(read(self.path), fact))

    def agent_edits(self):
        facts, action = (
            self.facts(),
            self.chance.choice(["append", "reword", "delete", "reorder", "stale", "wrap"]),
        )
        if action == "append" or len(facts) < 3:
            return self.append()
        at = self.chance.randrange(len(facts))
        if action == "reword":
            facts[at] += f" {self.chance.choice(WORDS)}"
        elif action == "delete":
            del facts[at]
        elif action == "reorder":
            self.chance.shuffle(facts)
        elif action == "stale":  # from a reading made before the last decisions
            facts = self.read_long_ago
        self.owed = self.owed - set(self.facts()) | set(facts)
        return write(self.path, self.form.render(facts, self.chance))

    def person_decides(self):
        w, claims = self.workspace, [c for c in every_claim(self.workspace).values() if c.kind != "entity"]
        target = self.chance.choice([c for c in claims if c.kind != "observation"] * 3 + claims)
        actions = [w.review.approve] * 3 + [w.review.quarantine] * 2 + [lambda _: w.undo(), w.review.reopen]
        if target.kind == "observation":
            actions += [w.claims.delete, lambda id: w.review.revise(id, note=f"{target.text} corrected")]
        with suppress(ConflictError, RefusedError):
            self.chance.choice(actions)(target.id)

    def should_see(self):
        claims = every_claim(self.workspace).values()
        seen = {c.id: c.text for c in claims if c.kind == "observation" and c.approval != "quarantined"}
        choices = {id: {text} for id, text in seen.items()}
        for each in claims:
            if each.kind in ("edit", "deletion") and each.approval == "unreviewed" and each.target.id in seen:
                new = each.changes.get("note", [seen[each.target.id]] * 2)[1] if each.kind == "edit" else None
                # An undo can bring back a proposal that a later one has taken the place of.
                choices[each.target.id] |= {new}
                if not self.was_undone and not each.flags:
                    choices[each.target.id] -= {seen[each.target.id]} - {new}
        return choices.values()

    def check(self):
        self.workspace.links.sync()
        before = contents(self.path.parent)
        assert (counts(self.workspace.links.sync()), self.workspace.links.pending()) == ((0, 0, 0, 0), [])
        assert contents(self.path.parent) == before
        assert [name for name in before if "conflict" not in name] == [self.form.name]
        with self.workspace._store.read() as view:
            history = {text for (text,) in view.session.rows("SELECT text FROM contents")}
            self.was_undone = view.session.value("SELECT 1 FROM events WHERE kind IN ('undo', 'reopen')")
        kept = {fact for data in before.values() for fact in self.form.facts(data.decode())}
        assert self.owed <= history | kept
        facts, choices = set(self.facts()), self.should_see()
        assert facts <= {text for each in choices for text in each}
        assert all(None in each or each & kept for each in choices)


@pytest.mark.slow
@pytest.mark.parametrize("form", [Markdown(), MemoryFile()], ids=lambda form: form.name)
@pytest.mark.parametrize("seed", SEEDS)
def test_the_file_holds_what_the_agent_should_see_and_nothing_is_lost(workspace, folder, form, seed):
    run = Run(workspace, folder, form, seed)
    run.read_long_ago = run.facts()
    workspace.links.add(folder if form.name == "MEMORY.md" else run.path, approve=bool(seed % 2))
    for _ in range(10):
        for step in run.chance.choices(
            [run.agent_edits, run.person_decides, workspace.links.sync], [3, 4, 1], k=4
        ):
            if step == run.agent_edits:
                step()
            else:
                with mishap(run.chance, run.append):
                    step()
        run.check()
        before, facts = read(run.path), run.facts()
        run.person_decides()
        changed = set(facts) ^ set(run.facts())
        numbers = "|".join(str(number(fact)) for fact in changed) or "none"
        without = re.compile(
            rf'(?m)^[-*] Fact (?:{numbers}) .*\n(?:  .*\n)*|(?:, ?)?"Fact (?:{numbers}) [^"]*"'
        )
        untouched = [
            re.findall(r"(?m)^[-*] .*\n(?:  .*\n)*|\"[^\"]*\"", without.sub("", t))
            for t in (before, read(run.path))
        ]
        assert untouched[0] == untouched[1]
    assert workspace.audit.verify().ok


@pytest.mark.slow
@pytest.mark.parametrize("kills", [False, True])
def test_nothing_is_lost_at_any_step_of_taking_in_and_writing_back(workspace, folder, kills):
    """Chance seldom hits the one instant at which a write can be lost, so each is tried."""
    lines = ["- Comes and goes\n"]
    path = write(folder / "log.md", lines[0])
    workspace.links.add(folder)
    target = claim(workspace, "Comes").id

    def append():
        lines.append(f"- Entry {len(lines)}\n")
        with path.open("a") as file:
            file.write(lines[-1])

    for turn, (step, comes_after) in enumerate(itertools.product(STEPS, [False, True])):
        decide = workspace.review.reopen if turn % 2 else workspace.review.quarantine
        append()
        with mishap_at(*step, int(step[0] is Commit), comes_after, None if kills else append):
            decide(target)
        workspace.links.sync()
        assert contents(folder) == {path.name: "".join(lines[1 - turn % 2 :]).encode()}, step
    assert len(every_claim(workspace)) == len(lines) + 1
