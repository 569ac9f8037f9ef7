"""Makes a C and a Python repository of ten benchmarks, in which a slowdown can be planted.

Each benchmark calls `prepare` and then `mix`, which do equal amounts of work, and has both
functions to itself. A change gives one `mix` more iterations, so its size is known.
"""

import json
from pathlib import Path

from benchyard.core.git_command import Git

BENCHMARKS = 10
LANGUAGES = ("c", "python")

_C_FUNCTION = """
__attribute__((noinline)) static unsigned {name}(unsigned state) {{
    for (long i = 0; i < {count}; i++) {{
        state = state * 1664525u + {salt}u;
        state ^= table[state >> 22]++;
    }}
    return state;
}}
"""
_PYTHON_FUNCTION = """
def {name}(state):
    for i in range({count}):
        state = (state * 31 + TABLE[state & 1023]) % 65521
    return state
"""
_ITERATIONS = {"c": 1_500_000, "python": 10_000}
_CONFIGS = {
    "c": 'build = "cc -O2 -fno-omit-frame-pointer -o work work.c"\n'
    + "".join(
        f'[[benchmarks]]\nname = "job{n}"\ncommand = "./work {n}"\n' for n in range(BENCHMARKS)
    ),
    "python": '[[benchmarks]]\npython = "benchmarks"\n',
}


class PlantedRepository:
    def __init__(self, folder: Path, language: str) -> None:
        self.folder, self.language = folder, language
        (folder / "benchmarks").mkdir(parents=True)
        identity = {
            f"GIT_{role}_{field}": "Planted"
            for role in ("AUTHOR", "COMMITTER")
            for field in ("NAME", "EMAIL")
        }
        self.git = Git(folder, identity)
        self.git("init", "--quiet", "--initial-branch=main")
        (folder / "benchyard.toml").write_text(_CONFIGS[language])
        if language == "python":
            self._write_asv_suite()
        self._changes = 0
        self.commit()

    def commit(self, slow_benchmark: int = -1, extra: float = 0) -> str:
        """A new commit, in which this benchmark has this fraction more work than at first."""
        self._changes += 1
        is_c = self.language == "c"
        parts = [f"{'//' if is_c else '#'} Change {self._changes}\n"]
        parts.append(
            "#include <stdlib.h>\nunsigned table[1024];\n"
            if is_c
            else "TABLE = list(range(1024))\n"
        )
        for number in range(BENCHMARKS):
            for step, factor in (
                ("prepare", 1),
                ("mix", 1 + 2 * extra * (number == slow_benchmark)),
            ):
                count = round(_ITERATIONS[self.language] * factor)
                template = _C_FUNCTION if is_c else _PYTHON_FUNCTION
                parts.append(template.format(name=f"{step}{number}", count=count, salt=len(parts)))
        if is_c:
            cases = "".join(
                f"case {n}: return mix{n}(prepare{n}(argc)) == 7;\n" for n in range(BENCHMARKS)
            )
            parts.append(
                f"int main(int argc, char **argv) {{ switch (atoi(argv[1])) {{\n{cases}}} }}\n"
            )
        (self.folder / ("work.c" if is_c else "work.py")).write_text("".join(parts))
        self.git("add", "--all")
        self.git("commit", "--quiet", "--no-gpg-sign", "--message", f"Change {self._changes}")
        return self.git("rev-parse", "HEAD").strip()

    def name_of(self, benchmark: int) -> str:
        return f"job{benchmark}" if self.language == "c" else f"suite.time_job{benchmark}"

    def _write_asv_suite(self) -> None:
        functions = (
            f"\ndef time_job{n}():\n    work.mix{n}(work.prepare{n}(1))\n"
            for n in range(BENCHMARKS)
        )
        (self.folder / "benchmarks/__init__.py").touch()
        (self.folder / "benchmarks/suite.py").write_text("import work\n" + "".join(functions))
        # asv gets the quickest build there is: it only copies the module.
        copy = "import shutil, site; shutil.copy('{build_dir}/work.py', site.getsitepackages()[0])"
        settings = {
            **{"version": 1, "project": "work", "repo": ".", "branches": ["main"]},
            **{"environment_type": "virtualenv", "build_command": [], "uninstall_command": []},
            "install_command": [f'python -c "{copy}"'],
        }
        (self.folder / "asv.conf.json").write_text(json.dumps(settings))
        (self.folder / ".gitignore").write_text("__pycache__\nenv\nresults\n")
