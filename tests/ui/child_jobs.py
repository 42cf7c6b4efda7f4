"""Functions for a child process to import."""

import os
import sys
import time

from memstudio.core.model.errors import RefusedError


def add(first, second, progress):
    progress("Adding", 5_000_000_000, 6_000_000_000)
    return first + second, "PySide6" in sys.modules


def spin(progress):
    while True:
        progress("Spinning", 0, 0)
        time.sleep(0.002)


def hang(progress):
    progress("Hanging", 0, 0)
    time.sleep(60)


def refuse(progress):
    raise RefusedError("Not allowed.", "gate")


def die(progress):
    os._exit(9)
