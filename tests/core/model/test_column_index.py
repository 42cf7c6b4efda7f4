import numpy as np

from memstudio.core.model.column_index import ColumnIndex


def test_it_finds_what_a_scan_does_while_the_column_grows_and_changes():
    chance, index = np.random.default_rng(1), ColumnIndex()
    column = chance.integers(0, 300, 3_000, np.int32)
    for changes in [0, 1, 5, 900, 900, 900, 3, 2_500, 2]:
        new = len(column) + np.arange(changes % 7)
        changed = np.append(chance.integers(0, len(column), changes), new)
        column = np.append(column, np.zeros(len(new), np.int32))
        column[changed] = chance.integers(0, 400, len(changed))
        index.note_changed(changed)
        for count in (0, 1, 4, 200):
            values = chance.integers(-5, 410, count)
            assert index.find(column, values).tolist() == np.flatnonzero(np.isin(column, values)).tolist()
