"""The local back end: joblib's process pool, which talks through pipes and never re-runs the caller."""

import logging
import multiprocessing
import signal
import sys
from concurrent.futures import FIRST_COMPLETED, Future, wait
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from joblib.externals import loky

from gp_strategies.parallel.processes import (
    ONE_THREAD,
    SECONDS_BETWEEN_HEALTH_CHECKS,
    exit_with_parent,
    worker_died,
)
from gp_strategies.parallel.tasks import run_task

_log = logging.getLogger("gp_strategies")


class LocalPool:
    def __init__(self, workers: int | None) -> None:
        self.workers: int = workers or loky.cpu_count()
        self._lifeline = multiprocessing.Pipe(duplex=False)
        self._log_pipe = multiprocessing.Pipe(duplex=False)
        # loky's helper process inherits this option. After SIGTERM it frees our locks, and needn't say so.
        sys.warnoptions.append("ignore:resource_tracker")
        try:
            self._executor = loky.ProcessPoolExecutor(
                self.workers,
                initializer=_prepare_worker,
                initargs=(self._lifeline[0], self._log_pipe[1], _log.getEffectiveLevel()),
                env=ONE_THREAD,
            )
        finally:
            sys.warnoptions.pop()

    def submit(self, task: bytes) -> Future[bytes]:
        try:
            return self._executor.submit(run_task, task)
        except loky.BrokenProcessPool:
            raise worker_died() from None

    def wait_for_one(self, pending: list[Future[bytes]]) -> Future[bytes]:
        while not (done := wait(pending, SECONDS_BETWEEN_HEALTH_CHECKS, FIRST_COMPLETED).done):
            self._relay_log()
            # loky waits for ever for the rest of a result whose worker died while sending it.
            if any(process.exitcode for process in self._processes()):
                raise worker_died()
        self._relay_log()
        for future in pending:
            if future in done and future.exception() is None:
                return future
        raise worker_died()

    def close(self) -> None:
        for process in self._processes():
            process.terminate()
        for end in (*self._lifeline, *self._log_pipe):
            end.close()
        # With no writer left, loky stops waiting for a half-sent result.
        self._executor._result_queue._writer.close()
        self._executor.shutdown()

    def _relay_log(self) -> None:
        while self._log_pipe[0].poll():
            _log.log(*self._log_pipe[0].recv())

    def _processes(self) -> list[BaseProcess]:
        return list(self._executor._processes.values())


class _ToParent(logging.Handler):
    """The parent has the screen. A short line goes in one write, so the workers need no lock."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__()
        self._pipe = pipe

    def emit(self, record: logging.LogRecord) -> None:
        self._pipe.send((record.levelno, record.getMessage()))


def _prepare_worker(lifeline: Connection, log_pipe: Connection, log_level: int) -> None:
    # Ctrl-C reaches the whole process group, and only the parent should report it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_with_parent(lifeline.recv_bytes)
    _log.addHandler(_ToParent(log_pipe))
    _log.setLevel(log_level)
