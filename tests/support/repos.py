"""Small git repositories for the commands that measure them."""

import json
import textwrap

from typer.testing import CliRunner

from benchyard.cli.main import app
from tests.support.git import git

# It reports the number in the file `cost` as its time, so verdicts do not depend on the machine.
REPORTS_COST = """
build = "test ! -e broken"
[[benchmarks]]
command = 'echo "test sort ... bench: $(cat cost) ns/iter (+/- 0)"'
read = "stdout"
"""


class Repo:
    def __init__(self, path, config=REPORTS_COST, **files):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "--quiet", "--initial-branch=main")
        self.first = self.commit({"benchyard.toml": config, "cost": 1000, **files})

    def git(self, *arguments):
        return git(self.path, *arguments)

    def write(self, files):
        """A content of None deletes the file."""
        for name, content in files.items():
            (path := self.path / name).parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink(missing_ok=True)
            else:
                path.write_text(textwrap.dedent(str(content)))

    def commit(self, files, message="Change it"):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def run(self, command, *arguments):
        """Runs it in this process, with --local. Returns the exit status and the JSON."""
        words = [command, "--repo", self.path, "--local", "--json", *arguments]
        done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        return done.exit_code, json.loads(done.stdout)
