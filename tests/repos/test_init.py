import re

import pytest
from typer.testing import CliRunner

from benchyard.cli.main import app
from benchyard.core.errors import BadInput
from benchyard.core.repo_config import parse_config
from tests.support.repos import Repo

VENV = "python3 -m venv .venv\n.venv/bin/pip install -q "
ASV_CONFIG = """{
    // "benchmark_dir": "commented out",
    "project_url": "https://example.org", "benchmark_dir": "../timing",  // "x": []
    "matrix": {
        "env": {"THREADS": ["1"]},
        "req": {"numpy": ["1.26", "2.2"], "pip+rich": [], "dask": [null], "six": ["", null],},
    },
}"""
FUNCTION = "def time_sort(): pass"
PROJECTS = {
    "asv": (
        {"pyproject.toml": "[project]", "asv/asv.conf.json": ASV_CONFIG},
        f"{VENV}. 'numpy==2.2.*' rich six",
        ["timing"],
    ),
    # The folder `perflib` is the library, which each side must keep as its own.
    "functions": (
        {"perflib/bench.py": FUNCTION, "benchmarks/a.py": FUNCTION, "benchmarks/b/c.py": FUNCTION},
        None,
        ["benchmarks", "perflib/bench.py"],
    ),
    "pytest": (
        {
            "pyproject.toml": "[project.optional-dependencies]\ntest = []\ndocs = []",
            **{f"tests/test_{n}.py": "def test_it(n, benchmark): pass" for n in range(30)},
        },
        f"{VENV}'.[test]' pytest-benchmark",
        [".venv/bin/python -m pytest -q tests"],
    ),
    "criterion": (
        {"Cargo.toml": "", "core/benches/sort/main.rs": "criterion_main!(all);"},
        "cargo bench --workspace --no-run",
        ["cargo bench -q --workspace --bench sort --"],
    ),
    "go": (
        {"go.mod": "", "my sort/a_test.go": "func BenchmarkSort(b *testing.B) {}"},
        "go test -c -o './my sort'/bench.test './my sort'",
        ["cd './my sort' && ./bench.test -test.run='^$' -test.bench=. -test.benchtime=0.1s"],
    ),
    "cmake": (
        {
            "CMakeLists.txt": 'option(WITH_BENCH "" OFF)\ntarget_link_libraries(app my_benchmark)',
            "perf/CMakeLists.txt": "target_link_libraries(sort PRIVATE benchmark::benchmark)",
        },
        "cmake -B build -DCMAKE_BUILD_TYPE=Release -DWITH_BENCH=ON\n"
        "cmake --build build --parallel 4 --target sort",
        ["./build/perf/sort"],
    ),
    "make": (
        {"Makefile": "CC := cc\napp: app.c\nbench: b.o\n\t$(CC) -o $@ $^\nclean:\n\trm app"},
        "make bench",
        ["./bench"],
    ),
}


def without_options(command):
    return re.split(" --benchmark| --noplot", command)[0]


def init(repo, *options):
    return CliRunner().invoke(app, ["init", str(repo.path), *options], catch_exceptions=False)


@pytest.mark.parametrize("kind", PROJECTS)
def test_it_drafts_the_build_and_the_benchmarks_of_each_kind_of_project(tmp_path, kind):
    files, build, benchmarks = PROJECTS[kind]
    repo = Repo(tmp_path / "repo", None, **files)
    config = parse_config(init(repo, "--dry-run").stdout.encode())
    assert config.build == build
    assert [
        without_options(each.python or each.command) for each in config.benchmarks
    ] == benchmarks
    assert not (repo.path / "benchyard.toml").exists()


def test_without_benchmarks_it_writes_examples_and_it_overwrites_nothing(tmp_path):
    repo = Repo(tmp_path / "repo", None)
    assert "Found no benchmark" in init(repo).stderr
    examples = (repo.path / "benchyard.toml").read_text().partition("\n")[2]
    assert len(parse_config(examples.replace("\n# ", "\n").encode()).benchmarks) == 3
    with pytest.raises(BadInput, match="already exists"):
        init(repo)
