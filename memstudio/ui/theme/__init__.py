"""How the window looks. Call `apply` once; custom painters ask `colour` and `font` each time they paint."""

from memstudio.ui.theme.colours import TONES, Tone, category
from memstudio.ui.theme.current import Mode, apply, colour, is_dark, signals, soft, translucent
from memstudio.ui.theme.fonts import Role, font
from memstudio.ui.theme.icons import app_icon, icon

__all__ = [
    "TONES",
    "Mode",
    "Role",
    "Tone",
    "app_icon",
    "apply",
    "category",
    "colour",
    "font",
    "icon",
    "is_dark",
    "signals",
    "soft",
    "translucent",
]
