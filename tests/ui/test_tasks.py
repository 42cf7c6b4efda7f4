import threading

import pytest
import shiboken6
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QProgressBar

from memstudio.core.model.errors import CancelledError, InputError
from memstudio.ui.widgets.buttons import Button
from memstudio.ui.widgets.job_bar import JobBar
from tests.ui import child_jobs


@pytest.fixture
def settle(qtbot, tasks):
    return lambda: qtbot.waitUntil(lambda: tasks.idle, timeout=20_000)


def fail():
    raise InputError("No such file.")


def test_calls_run_in_order_off_the_ui_thread_and_answer_on_it(tasks, settle):
    seen = []
    for name, submit in enumerate([tasks.write, tasks.read, tasks.write]):
        submit(
            tasks,
            threading.current_thread,
            lambda thread, name=name: seen.append((name, thread.name, threading.current_thread().name)),
        )
    settle()
    assert seen == [(name, "database", "MainThread") for name in range(3)]


def test_the_latest_read_of_an_owner_on_a_channel_wins(tasks, settle):
    seen, other = [], QObject()
    tasks.read(other, lambda: "other", seen.append, channel="rows")
    for value in range(5):
        tasks.read(tasks, lambda value=value: value, seen.append, channel="rows")
    settle()
    assert seen == ["other", 4]


def test_writes_outlive_their_owner_and_their_errors_are_not_lost(tasks, settle):
    owner, saved, heard, failures, counts = QObject(), [], [], [], []
    tasks.failed.connect(failures.append)
    tasks.unsaved_changed.connect(counts.append)
    tasks.write(owner, lambda: saved.append(1), heard.append)
    tasks.write(owner, fail, heard.append, heard.append)
    tasks.read(owner, fail, heard.append, heard.append)
    shiboken6.delete(owner)
    settle()
    assert (saved, heard, counts) == ([1], [], [1, 2, 1, 0])
    assert [str(error) for error in failures] == ["No such file."]


def test_a_bug_reaches_the_page_and_the_excepthook(tasks, settle, qtbot):
    errors = []
    with qtbot.captureExceptions() as caught:
        tasks.read(tasks, lambda: 1 / 0, errors.append, errors.append)
        settle()
    assert [type(error) for error in errors] == [caught[0][0]] == [ZeroDivisionError]


def test_shutdown_finishes_writes_and_stops_jobs(tasks):
    saved, failures = [], []
    tasks.failed.connect(failures.append)
    tasks.run_job(tasks, "Spin", child_jobs.spin)
    for value in range(50):
        tasks.write(tasks, lambda value=value: saved.append(value))
    tasks.write(tasks, fail)
    tasks.shutdown()
    assert saved == list(range(50))
    assert len(failures) == 1
    assert tasks.idle


def test_progress_is_throttled(tasks, settle):
    reports = []
    job = tasks.run_job(tasks, "Count", lambda progress: [progress("n", n + 1, 9000) for n in range(9000)])
    job.progressed.connect(lambda *state: reports.append(state))
    settle()
    assert len(reports) < 500
    assert reports[-1] == ("n", 9000, 9000)


@pytest.mark.parametrize("start", ["run_job", "run_process"])
def test_the_job_bar_cancels(tasks, settle, qtbot, start):
    bar, errors = JobBar(delay_ms=1), []
    qtbot.addWidget(bar)
    bar.show()
    tasks.job_started.connect(bar.watch)
    job = getattr(tasks, start)(bar, "Spin", child_jobs.spin, on_error=errors.append)
    assert not bar.findChild(QProgressBar).isVisible()
    qtbot.waitSignal(job.progressed, timeout=20_000).wait()
    qtbot.waitUntil(bar.findChild(QProgressBar).isVisible)
    bar.findChild(Button).click()
    settle()
    assert [type(error) for error in errors] == [CancelledError]
    assert not any(each.isVisible() for each in bar.findChildren(QProgressBar))


def test_a_child_returns_its_result_and_progress(tasks, settle):
    results, reports = [], []
    job = tasks.run_process(tasks, "Add", child_jobs.add, (2, 3), results.append)
    job.progressed.connect(lambda *state: reports.append(state))
    settle()
    assert results == [(5, False)]
    assert reports == [("Adding", 5_000_000_000, 6_000_000_000)]


def test_a_childs_refusal_and_death_come_back_as_errors(tasks, settle):
    refusals, deaths = [], []
    tasks.run_process(tasks, "Refuse", child_jobs.refuse, on_error=refusals.append)
    tasks.run_process(tasks, "Die", child_jobs.die, on_error=deaths.append)
    settle()
    assert (str(refusals[0]), refusals[0].code) == ("Not allowed.", "gate")
    assert "exit code 9" in str(deaths[0])


def test_shutdown_kills_a_child_that_ignores_it(tasks, qtbot):
    job = tasks.run_process(tasks, "Hang", child_jobs.hang)
    qtbot.waitSignal(job.progressed, timeout=20_000).wait()
    tasks.shutdown(grace=0.1)
    assert not job.running
