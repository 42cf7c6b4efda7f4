"""What the headings and bullets above a claim say of the names in it."""

from collections.abc import Sequence

from memstudio.core.features.checks.examples import announces_examples
from memstudio.core.features.checks.model import Finding
from memstudio.core.features.checks.removals import announces_removals


def nearest(headings: Sequence[str]) -> Sequence[str]:
    """The two that bear on a claim, or else the title."""
    return headings[1:][-2:] or headings


def is_explained(finding: Finding, above: Sequence[str]) -> bool:
    """Whether they say that it is gone, or only an example. Whoever follows an example runs its script."""
    is_example = any(announces_examples(each, finding.subject) for each in above)
    return (is_example and finding.code != "script_gone") or any(map(announces_removals, above))
