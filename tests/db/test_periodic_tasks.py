import threading

from sqlalchemy.orm import sessionmaker

from benchyard.db.periodic_tasks import PeriodicTask, TaskRunner
from tests.support.programs import wait_until


def test_runs_that_time_out_add_up_until_one_is_answered():
    """So a frozen database shows, although each attempt to connect gives up early."""
    is_thawed = threading.Event()

    def connect(session):
        if not is_thawed.wait(1.1):
            raise TimeoutError

    task = PeriodicTask("connect", connect)
    runner = TaskRunner(sessionmaker(), [task], interval_seconds=0.2)
    with runner.running():
        wait_until(lambda: runner.seconds_without_answer(task) > 2, "two runs to add up")
        is_thawed.set()
        wait_until(lambda: runner.seconds_without_answer(task) == 0, "the answer")
