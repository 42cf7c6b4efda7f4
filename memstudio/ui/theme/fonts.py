"""The type scale."""

from functools import cache
from typing import Literal

from PySide6.QtGui import QFont, QFontDatabase

Role = Literal["title", "heading", "lead", "strong", "body", "small", "caption", "mono"]

_SCALE: dict[Role, tuple[int, QFont.Weight]] = {
    "title": (22, QFont.Weight.DemiBold),
    "heading": (17, QFont.Weight.DemiBold),
    "lead": (14, QFont.Weight.Normal),
    "strong": (14, QFont.Weight.DemiBold),
    "body": (13, QFont.Weight.Normal),
    "small": (12, QFont.Weight.Normal),
    "caption": (11, QFont.Weight.DemiBold),
    "mono": (12, QFont.Weight.Normal),
}


def font(role: Role = "body") -> QFont:
    """Pixel sizes: title 22, heading 17, lead and strong 14, body 13, small and mono 12, caption 11."""
    return QFont(_build_font(role))


@cache
def _build_font(role: Role) -> QFont:
    size, weight = _SCALE[role]
    result = QFont(_family(fixed=role == "mono"))
    result.setPixelSize(size)
    result.setWeight(weight)
    # Inter would draw "->" as an arrow and "3x4" with a times sign; a reviewer must see what was written.
    result.setFeature(QFont.Tag("calt"), 0)
    return result


@cache
def _family(fixed: bool) -> str:
    if fixed:
        return QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
    if QFontDatabase.hasFamily("Inter"):
        return "Inter"
    return QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont).family()
