"""Finds out, before Qt starts, whether it can. Qt's own answer to a missing display is to abort."""

import ctypes
import os
import re
import shutil
import socket
import sys
from importlib import import_module
from pathlib import Path

from memstudio.core.model.errors import MemstudioError

_USE_THE_CLI = "The command line works without one: run `memstudio --help`."
_INSTALL_COMMANDS = {
    "apt-get": "sudo apt-get install -y libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon0 "
    "libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 "
    "libxcb-render-util0 libxcb-shape0 libxcb-xfixes0 libxcb-xkb1 libwayland-cursor0 fonts-dejavu-core",
    "dnf": "sudo dnf install -y mesa-libEGL mesa-libGL glib2 dbus-libs fontconfig libxkbcommon-x11 "
    "xcb-util-cursor xcb-util-wm xcb-util-image xcb-util-keysyms xcb-util-renderutil libwayland-cursor "
    "dejavu-sans-fonts",
    "pacman": "sudo pacman -S --needed libglvnd glib2 dbus fontconfig libxkbcommon-x11 xcb-util-cursor "
    "xcb-util-wm xcb-util-image xcb-util-keysyms xcb-util-renderutil wayland ttf-dejavu",
}


class NoDisplayError(MemstudioError):
    """There is no screen to open a window on."""


class MissingLibraryError(MemstudioError):
    """Qt needs a system library that is not installed."""


def check_display() -> None:
    """Return if a `QApplication` can be created; else raise `NoDisplayError` or `MissingLibraryError`."""
    if sys.platform != "linux":
        _load_qt()
        return
    wanted = os.environ.get("QT_QPA_PLATFORM") or "wayland;xcb"
    failures: list[MemstudioError] = []
    for platform in wanted.split(";"):  # Qt too takes the first that works
        try:
            _check_platform(platform.partition(":")[0])
        except (NoDisplayError, MissingLibraryError) as failure:
            failures.append(failure)
        else:
            return
    raise next((f for f in failures if isinstance(f, MissingLibraryError)), failures[-1])


def _check_platform(platform: str) -> None:
    if platform.startswith("wayland"):
        _check_wayland()
        _load_plugin("wayland")
    elif platform == "xcb":
        _check_x11()
        _load_plugin("xcb")
    else:
        _load_plugin(platform)


def _check_wayland() -> None:
    if name := os.environ.get("WAYLAND_DISPLAY"):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(2)
            try:
                connection.connect(str(Path(os.environ.get("XDG_RUNTIME_DIR", ""), name)))
            except OSError:
                pass
            else:
                return
    raise NoDisplayError(f"The window needs a display, and no Wayland display answers. {_USE_THE_CLI}")


def _check_x11() -> None:
    name = os.environ.get("DISPLAY")
    if not name:
        raise NoDisplayError(f"The window needs a display, and DISPLAY is not set. {_USE_THE_CLI}")
    xcb = _load_library("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open on success: a server that loses its last client resets, and would turn Qt away meanwhile.
    connection = ctypes.c_void_p(xcb.xcb_connect(os.fsencode(name), None))
    if xcb.xcb_connection_has_error(connection):
        xcb.xcb_disconnect(connection)
        raise NoDisplayError(
            f"The window needs a display, and DISPLAY={name} does not answer. {_USE_THE_CLI}"
        )


def _load_qt() -> None:
    try:
        import_module("PySide6.QtWidgets")
    except ImportError as error:
        raise _explain(error) from error


def _load_plugin(platform: str) -> None:
    _load_qt()
    from PySide6.QtCore import QLibraryInfo

    folder = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms")
    plugin = folder / f"libq{platform.lower()}.so"
    if plugin.exists():
        _load_library(str(plugin))
    elif folder.is_dir():
        raise NoDisplayError(
            f"The window needs a display, and Qt has none of the kind {platform!r}. "
            f"Unset QT_QPA_PLATFORM. {_USE_THE_CLI}"
        )


def _load_library(name: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(name)
    except OSError as error:
        raise _explain(error) from error


def _explain(error: Exception) -> MissingLibraryError:
    missing = re.search(r"(\S+): cannot open shared object", str(error))
    if not missing:
        return MissingLibraryError(
            f"Qt could not be loaded: {error}\nReinstall it with:\n"
            "  pip install --force-reinstall PySide6-Essentials"
        )
    tool = next(filter(shutil.which, _INSTALL_COMMANDS), "apt-get")
    return MissingLibraryError(
        f"The window needs the system library {missing[1]}, which is not installed. "
        f"Install Qt's libraries with:\n  {_INSTALL_COMMANDS[tool]}"
    )
