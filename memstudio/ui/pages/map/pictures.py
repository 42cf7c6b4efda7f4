"""Saving the view as a picture."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from memstudio.ui.studio import Studio

if TYPE_CHECKING:
    from memstudio.ui.canvas import Snapshot


def save_picture(
    parent: QWidget, studio: Studio, snapshot: "Snapshot", kind: str, on_error: Callable[[Exception], object]
) -> None:
    """Asks where. `kind` is "png" or "svg"."""
    export = snapshot.export_svg if kind == "svg" else snapshot.export_png

    def save(name: str) -> None:
        path = Path(name)
        studio.remembered.set("files/folder", str(path.parent))
        saved = f"Saved the map as {path.name}"
        studio.tasks.run_job(
            parent, "Saving the map", lambda _: export(path), lambda _: studio.notice.emit(saved), on_error
        )

    folder = studio.remembered.get("files/folder", "")
    dialog = QFileDialog(parent, "Save the map", folder, f"{kind.upper()} pictures (*.{kind})")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(kind)
    dialog.selectFile(f"map.{kind}")
    dialog.fileSelected.connect(save)
    dialog.open()
