"""Icons, and the folder of the pictures that ship with the package."""

from pathlib import Path

from PySide6.QtGui import QColor, QIcon

RESOURCES = Path(__file__).parents[2] / "resources"


def icon(name: str, colour: QColor) -> QIcon:
    """A Phosphor icon, such as "tray". The first call takes 0.2 s or more: keep it off the launch path."""
    import qtawesome

    result: QIcon = qtawesome.icon(f"ph.{name}", color=colour)
    return result


def app_icon() -> QIcon:
    return QIcon(str(RESOURCES / "memstudio.svg"))
