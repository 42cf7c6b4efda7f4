import numpy as np
import pytest

from memstudio.core.model.errors import StorageError
from memstudio.ui.widgets.keyed_model import KeyedModel


class Source:
    def __init__(self):
        self.reads, self.word, self.error = [], "old", None

    def __call__(self, keys):
        self.reads.append(keys)
        if self.error:
            raise self.error
        return {key: f"{self.word} {key}" for key in keys if key != 7}


@pytest.fixture
def source():
    return Source()


@pytest.fixture
def model(tasks, source):
    model = KeyedModel(tasks, source)
    model.set_keys(np.arange(100_000))
    return model


def test_dragging_through_a_long_list_reads_only_where_it_stops(qtbot, model, source):
    assert all(model.row_at(position) is None for position in range(0, 90_001, 1000))
    qtbot.waitUntil(lambda: model.row_at(90_000) == "old 90000")
    assert model.rowCount() == 100_000
    assert sum(map(len, source.reads)) < 300


def test_a_key_without_a_row_is_read_once(qtbot, tasks, model, source):
    qtbot.waitUntil(lambda: model.row_at(6) == "old 6")
    assert model.row_at(7) is None
    qtbot.wait(10)
    assert tasks.idle and len(source.reads) == 1


def test_old_rows_show_until_the_new_ones_arrive(qtbot, model, source):
    qtbot.waitUntil(lambda: model.row_at(1) == "old 1")
    source.word = "new"
    with qtbot.assertNotEmitted(model.modelReset):
        model.reload()
    assert model.row_at(1) == "old 1"
    qtbot.waitUntil(lambda: model.row_at(1) == "new 1")


def test_a_failed_read_is_reported_and_tried_again_on_reload(qtbot, model, source):
    source.error = StorageError("The disk is gone.")
    with qtbot.waitSignal(model.failed):
        model.row_at(0)
    source.error = None
    model.reload()
    qtbot.waitUntil(lambda: model.row_at(0) == "old 0")


def test_rows_arrive_although_each_read_is_overtaken_by_a_change(qtbot, model, source):
    model.row_at(1)
    model._read()
    model.reload()
    qtbot.waitSignal(model.dataChanged).wait()
    assert model.row_at(1) == "old 1"
    source.word = "new"
    qtbot.waitUntil(lambda: model.row_at(1) == "new 1")
