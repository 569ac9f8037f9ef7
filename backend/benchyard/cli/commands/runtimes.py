"""The command `runtimes`. It works on this machine's files, and needs no server."""

from typing import Any

import typer

from benchyard.cli.options import JSON, Repeated, argument, key_values, listing_group, option
from benchyard.cli.output import Columns, confirm, note, print_list, progress_bar
from benchyard.cli.runtime_table import RUNTIME_COLUMNS
from benchyard.core.runtimes import DEFAULT_RUNTIME, RuntimeProfile
from benchyard.core.settings import load_settings
from benchyard.core.text import parse_pairs
from benchyard_worker.agent.runtimes.store import Runtime, RuntimeStore

app = typer.Typer()
runtimes = listing_group(app, "runtimes")


def _describe_options(item: Any) -> str:
    words = [f"--with {each}" for each in item["requirements"]]
    words += [f"--python {item['python']}"] * bool(item["python"])
    return " ".join([*words, *(f"--env {name}=…" for name in item["variables"])])


_COLUMNS: Columns = {"Runtime": "name", "Added with": _describe_options, **RUNTIME_COLUMNS}


def _item(name: str, runtime: Runtime, profile: RuntimeProfile) -> dict[str, Any]:
    """It names the variables without their values, which may be secrets."""
    declared = runtime.model_dump(include={"requirements", "python"})
    return {"name": name, **declared, "variables": list(runtime.variables), **profile.model_dump()}


@runtimes.callback()
def list_runtimes(as_json: bool = JSON) -> None:
    """A runtime is a named environment to measure in. It can have another Python, other package
    versions or other environment variables. Choose one with --runtime. The environment that
    Benchyard itself is installed in is called `default`.

    Examples:
        # List the runtimes, and test that each one works.
        benchyard runtimes
        # Add a runtime with another numpy, and compare it with the default one.
        benchyard runtimes add numpy-2.3 --with numpy==2.3.5
        benchyard pair rnn -p backend=numpy -b runtime=numpy-2.3 --local
    """
    from benchyard_worker.agent.runtimes.launch import launcher_of
    from benchyard_worker.agent.runtimes.probing import probe_runtime

    store = RuntimeStore(load_settings())
    items = [
        _item(name, runtime, probe_runtime(launcher_of(store, runtime)))
        for name, runtime in ({DEFAULT_RUNTIME: Runtime()} | store.read()).items()
    ]
    print_list(items, _COLUMNS, as_json)


@runtimes.command()
def add(
    name: str = argument(
        "A name for the runtime, such as numpy-2.3, which you then use with --runtime.", "NAME"
    ),
    requirements: Repeated = option(
        "Install this package, as in numpy==2.3.5. This option can be repeated.",
        "--with",
        metavar="REQUIREMENT",
    ),
    python: str | None = option(
        "Use this Python: a version such as 3.13, or a path.", "--python", metavar="PYTHON"
    ),
    env: Repeated = key_values(
        "Set an environment variable. Its value is never sent to the server."
    ),
    as_json: bool = JSON,
) -> None:
    """Add a runtime, or replace the one with that name.

    The runtime differs from Benchyard's own environment only in what you give here.

    Examples:
        benchyard runtimes add numpy-2.3 --with numpy==2.3.5
        benchyard runtimes add python-3.13 --python 3.13
        benchyard runtimes add old-kernels --env OPENBLAS_CORETYPE=Sandybridge
    """
    from benchyard_worker.agent.runtimes import declaring

    declared = declaring.declare(requirements or [], python, parse_pairs(env or [], "--env"))
    with progress_bar() as show:
        runtime, former = declaring.add_runtime(
            load_settings(), name, declared, lambda text: show(text, 0)
        )
    profile = runtime.profile or RuntimeProfile()
    if former is None:
        done = f"Added the runtime {name}"
    elif (former.build, former.variables) == (runtime.build, runtime.variables):
        done = f"The runtime {name} already exists with these settings"
    else:
        done = f"Replaced the runtime {name}"
    confirm(f"{done}: {profile.describe_versions()}.", _item(name, runtime, profile), as_json)
    for problem in profile.list_problems():
        note(f"{problem}\nThis runtime will refuse the jobs that need that.")


@runtimes.command()
def remove(name: str = argument("The runtime's name.", "NAME")) -> None:
    """Remove a runtime from this machine.

    The runtime's results are kept, and a job that is running in it can finish.

    Examples:
        benchyard runtimes remove numpy-2.3
    """
    from benchyard_worker.agent.runtimes import declaring

    declaring.remove_runtime(load_settings(), name)
    note(f"Removed the runtime {name}.")
