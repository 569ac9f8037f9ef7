import pytest

from benchyard.core.errors import BadInput
from benchyard.core.settings import LocalAccess, Settings, load_settings, prepare_folder


@pytest.mark.parametrize(
    ("url", "token"),
    [
        (None, "local"),
        ("http://localhost:8000/", "local"),
        ("http://127.0.0.1:8001", None),
        ("https://elsewhere.example", None),
    ],
)
def test_the_local_token_goes_only_to_the_local_server(url, token):
    settings = Settings(url=url)
    prepare_folder(settings.data)
    settings.write_local_access(LocalAccess(url="http://127.0.0.1:8000", token="local"))
    assert settings.server_access()[1] == token


def test_a_bad_setting_is_named_without_its_value(monkeypatch):
    monkeypatch.setenv("BENCHYARD_ADMIN_TOKEN", "hunter2")
    with pytest.raises(BadInput, match=r"BENCHYARD_ADMIN_TOKEN: .* at least 8") as raised:
        load_settings()
    assert "hunter2" not in str(raised.value)
