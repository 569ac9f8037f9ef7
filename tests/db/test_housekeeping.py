import threading
from contextlib import nullcontext

from benchyard.core.settings import Settings
from benchyard.db.periodic_tasks import Housekeeping, PeriodicTask
from tests.support.programs import wait_until


def test_turns_that_time_out_add_up_until_one_is_answered():
    """So a frozen database shows, although each attempt to connect gives up early."""
    is_thawed = threading.Event()

    def connect(session, settings):
        if not is_thawed.wait(1.1):
            raise TimeoutError

    chore = PeriodicTask("connect", connect)
    housekeeping = Housekeeping(nullcontext, Settings(lease_seconds=1), [chore])
    with housekeeping.running():
        wait_until(lambda: housekeeping.turn_seconds(chore) > 2, "two turns to add up")
        is_thawed.set()
        wait_until(lambda: housekeeping.turn_seconds(chore) == 0, "the answer")
