import shutil

from benchyard.core.protocol import Report
from benchyard_worker.agent.spool import Spool
from tests.support.api import outcome

REPORT = Report(attempt_token="t", outcome=outcome())


def test_a_report_outlives_the_worker_until_it_is_removed(tmp_path):
    Spool(tmp_path).add(7, REPORT)
    restarted = Spool(tmp_path)
    assert restarted.waiting == {7: REPORT}
    restarted.remove(7)
    assert Spool(tmp_path).waiting == {}


def test_a_report_that_cannot_be_written_still_waits_in_memory(tmp_path):
    spool = Spool(tmp_path / "spool")
    shutil.rmtree(tmp_path / "spool")
    spool.add(7, REPORT)
    assert spool.waiting == {7: REPORT}


def test_a_refused_report_is_kept_and_not_sent_again(tmp_path):
    spool = Spool(tmp_path)
    spool.add(7, REPORT)
    spool.set_aside(7)
    assert Spool(tmp_path).waiting == {}
    assert Report.model_validate_json((tmp_path / "7.refused").read_text()) == REPORT
