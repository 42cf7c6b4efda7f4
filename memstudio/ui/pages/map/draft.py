"""Unsaved changes to the boundaries, as steps that can be taken back, replayed and kept on disk."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from memstudio.core.model import times
from memstudio.core.model.actors import is_agent
from memstudio.core.model.boundaries import NO_KEYS, Boundaries
from memstudio.core.model.errors import MemstudioError
from memstudio.core.model.ids import mint_ids
from memstudio.core.model.screens import Keys

Verb = Literal["create", "change", "delete", "add", "remove", "set", "enter", "leave", "place"]


@dataclass(frozen=True, eq=False)
class Step:
    """`wall` is a compartment's id, which unlike its key is the same before and after it is saved."""

    verb: Verb
    wall: str = ""
    keys: Keys = field(default_factory=lambda: NO_KEYS)
    fields: Mapping[str, Any] = field(default_factory=dict)

    def take(self, drawn: Boundaries) -> Boundaries:
        match self.verb:
            case "create":
                drawn = drawn.create(**self.fields)
                key = min(drawn.walls)
                return drawn.change(key, id=self.wall).add(key, self.keys)
            case "change":
                return drawn.change(drawn.find(self.wall), **self.fields)
            case "delete":
                return drawn.delete(drawn.find(self.wall))
            case "add":
                return drawn.add(drawn.find(self.wall), self.keys)
            case "remove":
                return drawn.remove(drawn.find(self.wall), self.keys)
            case "set":
                # Connections that point the other way need the mirrored setting, in the same step.
                for permeability, keys in self.fields.items():
                    drawn = drawn.set_permeability(keys, permeability)  # type: ignore[arg-type]
                return drawn
            case "enter" | "leave" | "place":
                actor = self.fields["actor"]
                held = drawn.actors.get(actor, frozenset())
                named = frozenset([drawn.find(self.wall)] if self.wall else [])
                inside = {"enter": held | named, "leave": held - named, "place": named}[self.verb]
                return drawn.assign(actor, inside)


def creation(name: str, members: Keys) -> Step:
    return Step("create", mint_ids(1, times.now())[0], members, {"name": name})


@dataclass(frozen=True, eq=False)
class Draft:
    base: Boundaries
    steps: tuple[Step, ...] = ()
    results: tuple[Boundaries, ...] = ()
    """After each step."""

    @property
    def wanted(self) -> Boundaries:
        return self.results[-1] if self.results else self.base

    def then(self, step: Step) -> "Draft":
        """Raises the step's error. A step that changes nothing is not recorded."""
        result = step.take(self.wanted)
        if _is_same(result, self.wanted):
            return self
        return Draft(self.base, (*self.steps, step), (*self.results, result))

    def back(self) -> "Draft":
        return Draft(self.base, self.steps[:-1], self.results[:-1])

    @cached_property
    def is_changed(self) -> bool:
        return not _is_same(self.base, self.wanted)

    def is_unsaved(self, compartment: int) -> bool:
        base, wanted = self.base, self.wanted
        return base.walls.get(compartment) != wanted.walls[compartment] or not _are_equal(
            base.members[compartment], wanted.members[compartment]
        )


def replay(base: Boundaries, steps: Iterable[Step]) -> tuple[Draft, int]:
    """The steps on other boundaries, and how many of them are no longer possible."""
    draft, lost = Draft(base), 0
    for step in steps:
        try:
            draft = draft.then(step)
        except MemstudioError:
            lost += 1
    return draft, lost


def _is_same(a: Boundaries, b: Boundaries) -> bool:
    return (
        a.walls == b.walls
        and _postings(a) == _postings(b)
        and all(_are_equal(a.members[key], b.members[key]) for key in a.walls)
        and all(
            _are_equal(a.settings.get(setting, NO_KEYS), b.settings.get(setting, NO_KEYS))
            for setting in {*a.settings, *b.settings}
        )
    )


def _postings(drawn: Boundaries) -> dict[str, frozenset[int]]:
    """An agent in no compartment is still listed, whereas a person in none is not."""
    return {actor: keys for actor, keys in drawn.actors.items() if keys or is_agent(actor)}


def _are_equal(a: Keys, b: Keys) -> bool:
    return a is b or np.array_equal(a, b)
