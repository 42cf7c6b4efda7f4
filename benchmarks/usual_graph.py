"""Generates the usual graph: three observations and two relations per entity, in clusters, with hubs.

python -m benchmarks.usual_graph memory.jsonl --entities 100000
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import orjson

USUAL_ENTITIES = 100_000
OBSERVATIONS_PER_ENTITY = 3
RELATIONS_PER_ENTITY = 2
CLUSTER_SIZE = 250
"""Entity number n is in cluster n // CLUSTER_SIZE. The first few of each cluster are its hubs."""

_SHARE_INSIDE_CLUSTER = 0.9

_AREAS = (
    "Billing", "Checkout", "Search", "Onboarding", "Payroll", "Inventory", "Routing", "Telemetry", "Catalog",
    "Identity", "Forecast", "Archive", "Shipping", "Support", "Pricing", "Compliance", "Messaging", "Ledger",
)  # fmt: skip
_NOUNS = {
    "Service": ("API", "gateway", "worker", "scheduler", "proxy"),
    "Project": ("migration", "redesign", "rollout", "clean-up"),
    "Task": ("backfill", "audit", "upgrade", "load test"),
    "Dataset": ("events", "snapshots", "invoices", "metrics"),
    "Decision": ("retention rule", "freeze", "vendor choice"),
    "Tool": ("linter", "dashboard", "simulator"),
    "bug report": ("timeout", "memory leak", "race"),
    "Person": (),
}
_GIVEN_NAMES = ("Amara", "Bo", "Chloé", "Dmitri", "Elif", "Farid", "Grace", "Hana", "Iñigo", "Jonas", "美咲")
_FAMILY_NAMES = ("Adeyemi", "Berg", "Costa", "Dubois", "Eriksen", "Fischer", "Gupta", "Haddad", "Müller")
_VERBS = (
    "depends_on", "depends_on", "depends_on", "uses", "uses", "part_of", "owns", "calls", "reads from",
    "implements", "supersedes", "mentions", "validates", "is blocked by", "works_on",
)  # fmt: skip
_FACTS = (
    "Handles about {n} requests a minute at peak",
    "Was last reviewed in week {week} by {person}",
    "{person} prefers to be told before it changes",
    "Keeps its records for {n} days",
    "Moved to the {area} team after incident {n}",
    "Its settings live in config/{area}/{n}.yaml",
    "The nightly run takes {week} minutes",
    "Fails when more than {n} items are queued",
    "Version {week}.{n} dropped the old {area} endpoint",
    "Shares an on-call rota with {area} since week {week}",
    "Costs roughly €{n} a month",
    "Has {week} open questions",
)
_QUALIFIERS = (
    "", "", "", "",
    ", according to the runbook",
    ", which surprised {person}",
    "; check with {area} before relying on this",
    " (measured on staging, not yet confirmed in production)",
    ", so any change needs a rollback plan and a note in the weekly {area} summary",
    ". The earlier approach was dropped because retries piled up whenever the {area} queue stalled, "
    "and {person} asked that nobody bring it back without a load test",
)  # fmt: skip


def write_memory_file(path: Path, entities: int = USUAL_ENTITIES, seed: int = 1) -> None:
    """The same arguments give the same bytes."""
    if entities <= RELATIONS_PER_ENTITY:
        raise ValueError(f"The graph needs more than {RELATIONS_PER_ENTITY} entities.")
    with Path(path).open("wb") as file:
        for record in _generate(entities, random.Random(seed)):
            file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))


def _generate(entities: int, chance: random.Random) -> Iterator[dict[str, object]]:
    people = [f"{given} {family}" for given in _GIVEN_NAMES for family in _FAMILY_NAMES]
    names = []
    for number, entity_type in enumerate(chance.choices(list(_NOUNS), (5, 2, 5, 3, 2, 2, 2, 2), k=entities)):
        area = _AREAS[number // CLUSTER_SIZE % len(_AREAS)]
        nouns = _NOUNS[entity_type]
        names.append(
            f"{area} {chance.choice(nouns)} {number}" if nouns else f"{chance.choice(people)} {number}"
        )
        notes = [
            (fact + chance.choice(_QUALIFIERS)).format(
                n=int(chance.random() * 9000) + 2,
                week=int(chance.random() * 50) + 2,
                person=chance.choice(people),
                area=area,
            )
            for fact in chance.sample(_FACTS, OBSERVATIONS_PER_ENTITY)
        ]
        yield {"type": "entity", "name": names[-1], "entityType": entity_type, "observations": notes}
    for number, name in enumerate(names):
        for target in _choose_targets(number, entities, chance):
            yield {
                "type": "relation",
                "from": name,
                "to": names[target],
                "relationType": chance.choice(_VERBS),
            }


def _choose_targets(source: int, entities: int, chance: random.Random) -> list[int]:
    """Raising a uniform number to a power favours the low numbers, which makes them hubs."""
    first = source - source % CLUSTER_SIZE
    size = min(CLUSTER_SIZE, entities - first)
    clusters = -(-entities // CLUSTER_SIZE)
    targets: list[int] = []
    while len(targets) < RELATIONS_PER_ENTITY:
        if size > RELATIONS_PER_ENTITY and chance.random() < _SHARE_INSIDE_CLUSTER:
            target = first + int(size * chance.random() ** 3)
        else:
            target = CLUSTER_SIZE * int(clusters * chance.random() ** 3) + int(3 * chance.random() ** 3)
        if target != source and target < entities and target not in targets:
            targets.append(target)
    return targets


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the usual graph as an MCP memory file.")
    parser.add_argument("out", type=Path)
    parser.add_argument("--entities", type=int, default=USUAL_ENTITIES)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    try:
        write_memory_file(arguments.out, arguments.entities, arguments.seed)
    except (ValueError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
