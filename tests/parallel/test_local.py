"""When the local back end starts a pool, and its one way to hang."""

import logging
import os
import struct
import subprocess
import sys

import pytest

from gp_strategies.errors import RunError
from gp_strategies.parallel import backends, open_executor
from tests.parallel.workloads import die, process_id


@pytest.mark.parametrize(
    ("jobs", "tasks", "seconds"),
    [(2, 20, None), (2, 20, 0.1), (1, 20, 600), (2, 1, 600)],
    ids=["quick", "said to be quick", "one job", "one task"],
)
def test_work_that_gains_nothing_from_a_pool_stays_here(jobs, tasks, seconds):
    with open_executor(jobs=jobs) as executor:
        assert list(executor.map(process_id, range(tasks), seconds)) == [os.getpid()] * tasks


def test_work_moves_to_a_pool_once_it_proves_long(monkeypatch):
    monkeypatch.setattr(backends, "SECONDS_WORTH_A_POOL", 1e-12)
    with open_executor(jobs=2) as executor:
        ran_here = [pid == os.getpid() for pid in executor.map(process_id, range(4))]
    assert ran_here == [True, False, False, False]


def die_while_sending(dies):
    frame = sys._getframe()
    while "result_queue" not in frame.f_locals:
        frame = frame.f_back
    if dies:
        results = frame.f_locals["result_queue"]
        results._wlock.acquire()
        os.write(results._writer.fileno(), struct.pack("!i", 1000) + b"the start of a result")
        die(None)


def test_a_worker_that_dies_halfway_through_a_result_is_a_run_error():
    with pytest.raises(RunError), open_executor(jobs=2) as executor:
        list(executor.map(die_while_sending, [False, True], 600))


def test_small_jobs_import_no_pool():
    code = (
        "import sys; from gp_strategies.parallel import open_executor;"
        "print(list(open_executor().map(abs, [-1])), {'joblib', 'scoop', 'zmq'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[1] set()\n"


@pytest.mark.parametrize(("level", "lines"), [("INFO", ["one", "two"]), ("WARNING", [])])
def test_what_workers_log_is_logged_here_at_this_process_s_level(caplog, capfd, monkeypatch, level, lines):
    monkeypatch.setattr(logging.getLogger("gp_strategies"), "handlers", [])  # A command leaves its own.
    caplog.set_level(level, "gp_strategies")
    with open_executor(jobs=2) as executor:
        list(executor.map(logging.getLogger("gp_strategies.compiled").info, ["one", "two"], 600))
    assert sorted(caplog.messages) == lines
    assert capfd.readouterr().err == ""
