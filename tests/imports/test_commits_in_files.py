"""Files that name the commits they measured, such as asv's and a table, bring their history."""

import json

from tests.formats.tool_samples import ASV, TABLE
from tests.imports.helpers import added, exported, row_counts, send


def commits(api, name):
    return [each["run"]["tags"] for each in exported(api) if each["name"] == name]


def test_a_table_has_a_run_for_each_commit_and_may_grow(api, sessions):
    before = row_counts(sessions)
    assert added(send(api, TABLE, tag="branch=main")) == [4]
    assert len({each["run"]["id"] for each in exported(api)}) == 2
    assert added(send(api, TABLE, tag="branch=main")) == [0]
    longer = TABLE + "late,1,ms,,2024-03-06,Box,bbbbbbb,,\nsort,1,ms,,2024-03-07,Box,ccccccc,10,\n"
    assert added(send(api, longer, tag="branch=main")) == [2]
    assert commits(api, "sort") == [{"commit": each * 7, "branch": "main"} for each in "abc"]
    for import_id in (2, 1):
        api.delete(f"/imports/{import_id}").raise_for_status()
    assert row_counts(sessions) == before


def test_asvs_results_keep_their_own_commit_and_its_time(api):
    [report] = send(api, json.dumps(ASV), tag="commit=1234567").json()["imports"]
    assert "The file names its own commit, so that commit is used." in report["notes"]
    git = exported(api)[0]["run"]["git"]
    assert (git["commit"], git["committed_at"]) == (ASV["commit_hash"], "2024-03-05T10:00:00Z")
