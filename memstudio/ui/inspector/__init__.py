"""Everything about one entity, and the sheets that change it. One inspector serves every page."""

from memstudio.ui.inspector.editors import ClaimEditor, NewEntity, NewRelation
from memstudio.ui.inspector.panel import Inspector
from memstudio.ui.inspector.sheet import ReasonSheet

__all__ = ["ClaimEditor", "Inspector", "NewEntity", "NewRelation", "ReasonSheet"]
