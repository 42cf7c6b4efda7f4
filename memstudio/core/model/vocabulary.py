"""The closed sets of words that every layer shares. Light to import, unlike the models that use them."""

from typing import Literal, get_args

Kind = Literal["entity", "observation", "relation"]
Approval = Literal["unreviewed", "approved", "quarantined"]
Visibility = Literal["public", "internal", "restricted"]

KINDS: tuple[Kind, ...] = get_args(Kind)
APPROVALS: tuple[Approval, ...] = get_args(Approval)
VISIBILITIES: tuple[Visibility, ...] = get_args(Visibility)
DEFAULT_VISIBILITY: Visibility = "internal"

Permeability = Literal["open", "closed", "osmotic_inward", "osmotic_outward"]
PERMEABILITIES: tuple[Permeability, ...] = get_args(Permeability)
