"""The theme in force, and switching it while the window is open."""

from typing import Literal

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QToolTip

from memstudio.ui.theme.colours import COLOURS
from memstudio.ui.theme.fonts import font
from memstudio.ui.theme.stylesheet import build_stylesheet

Mode = Literal["system", "light", "dark"]

_SCHEMES = {"system": Qt.ColorScheme.Unknown, "light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
_Role = QPalette.ColorRole
_PALETTE = {
    _Role.Window: "window",
    _Role.WindowText: "text",
    _Role.Base: "panel",
    _Role.AlternateBase: "card",
    _Role.Text: "text",
    _Role.PlaceholderText: "muted",
    _Role.Button: "card",
    _Role.ButtonText: "text",
    _Role.Highlight: "selected",
    _Role.HighlightedText: "text",
    _Role.Accent: "accent",
    _Role.Link: "accent",
    _Role.ToolTipBase: "popup",
    _Role.ToolTipText: "text",
    _Role.Light: "hover",
    _Role.Mid: "border",
    _Role.Dark: "outline",
}


class _Theme(QObject):
    changed = Signal()
    """Every widget is repainted anyway; this is for those that keep colours or pictures."""

    mode: Mode | None = None
    dark: bool | None = None

    def refresh(self) -> None:
        app = _application()
        system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = system_is_dark if self.mode == "system" else self.mode == "dark"
        if dark != self.dark:
            self.dark = dark
            app.setPalette(_build_palette())
            app.setStyleSheet(build_stylesheet(dark))
            self.changed.emit()


signals = _Theme()


def apply(mode: Mode = "system") -> None:
    """Style the whole application. Call it again to switch."""
    app = _application()
    if signals.mode is None:
        app.setStyle("Fusion")
        app.setFont(font())
        QToolTip.setFont(font("small"))
        app.styleHints().colorSchemeChanged.connect(signals.refresh)
    signals.mode = mode
    app.styleHints().setColorScheme(_SCHEMES[mode])  # title bars and native dialogs follow
    signals.refresh()


def is_dark() -> bool:
    return bool(signals.dark)


def colour(name: str) -> QColor:
    """A colour of the table in `colours`, such as "text", "muted", "card" or a tone."""
    return QColor(COLOURS[name][is_dark()])


def soft(tone: str) -> QColor:
    """The background for text of a tone."""
    return colour(f"{tone}_soft")


def translucent(name: str, opacity: float) -> QColor:
    result = colour(name)
    result.setAlphaF(opacity)
    return result


def _build_palette() -> QPalette:
    palette = QPalette(colour("card"), colour("window"))
    for role, name in _PALETTE.items():
        palette.setColor(role, colour(name))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, colour("disabled"))
    return palette


def _application() -> QApplication:
    app = QApplication.instance()
    assert isinstance(app, QApplication), "create the QApplication first"
    return app
