import pytest

from benchyard.core.errors import BadInput
from benchyard.core.repo_config import parse_config

FIRST = '[[benchmarks]]\ncommand = "./a"\n\n[[benchmarks]]\n'


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "line 1: benchmarks is missing; write"),
        (FIRST + "comand = 'b'", "line 5: the key 'comand' is unknown; write command"),
        (FIRST + "command = 'b'\nbuild = 'make'", "line 6: build belongs above the first"),
        (FIRST + "name = 'b'", "line 4: this benchmark needs exactly one of command and python"),
        (FIRST + "command = ./b", "line 5: not valid TOML .* needs straight quotes"),
        (FIRST + "command = ['b']", r"line 5: command cannot be \['b'\]; write, for example"),
        (FIRST + "python = '../x'", "line 5: python must name a file or folder below"),
        (FIRST + "command = './a'", "line 4: './a' is listed twice"),
    ],
)
def test_a_mistake_gets_its_line_and_the_fix(text, expected):
    with pytest.raises(BadInput, match=f"^benchyard.toml, {expected}"):
        parse_config(text.replace("\n", "\r\n").encode("utf-16"))
