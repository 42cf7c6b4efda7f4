import pytest

from memstudio.core.model.graph import Entry, Graph
from memstudio.core.model.paths import index_paths, linked_paths


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("[a](Docs/Plum.md:12) and [b](.\\Src\\Pear.py:3:9)", ["docs/plum.md", "src/pear.py"]),
        ('[a](<My Notes/a.md> "T") [b](My%20Notes/b.md#top "T")', ["my notes/a.md", "my notes/b.md"]),
        ("[a](app/(auth)/page.tsx:4-8) [b](C:\\Work\\x.py)", ["app/(auth)/page.tsx", "c:/work/x.py"]),
        ("[a](https://example.org/a) [b](#top) [c]() [d](mailto:a@example.org) plain/path.py", []),
        ("](" * 20_000, []),
    ],
    ids=range(5),
)
def test_link_targets(text, paths):
    assert list(linked_paths(text)) == paths


def test_paths_lead_to_the_entities_that_mention_them():
    source = {"source": {"path": "Docs\\A.md"}}
    graph = Graph(
        entities=[
            Entry("[no](name.md)", body=source),
            Entry("B"),
            Entry("C", body=source, role="bookkeeping"),
        ],
        observations=[Entry("[a](docs/a.md:1) [a](docs/a.md:2) [b](b.md)", subject=1)],
    )
    assert index_paths(graph) == {"b.md": [1], "docs/a.md": [0, 1]}
