"""A node's identity on a home folder that many machines share."""

import socket

import pytest

from benchyard.core.settings import Settings
from benchyard_worker.agent import node_path
from benchyard_worker.agent.identity import node_key


@pytest.fixture
def key_of(monkeypatch):
    def find(hostname, machine_id, is_batch=True):
        monkeypatch.setattr(socket, "gethostname", lambda: hostname)
        monkeypatch.setattr(node_path, "read_text", lambda _: machine_id)
        return node_key(node_path.prepare_node_path(Settings(), is_batch))

    return find


def test_nodes_that_boot_one_image_are_told_apart_and_keep_their_keys(key_of):
    keys = [key_of(name, "image") for name in "abc"]
    assert len(set(keys)) == 3
    assert [key_of(name, "image") for name in "abc"] == keys
    assert [key_of(name, f"new boot of {name}") for name in "abc"] == keys


def test_a_workstation_keeps_its_key_when_renamed_and_when_it_first_runs_a_batch(key_of):
    key = key_of("old", "own", is_batch=False)
    assert key_of("new", "own", is_batch=False) == key_of("new", "own") == key
