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
    """A runtime is another Python, other package versions or other variables, under a name.

    Choose one with --runtime. The worker's own environment is `default`. Listing tries each one.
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
    name: str = argument("The name that jobs choose it by, such as numpy-2.3.", "NAME"),
    requirements: Repeated = option(
        "Install this package, as in numpy==2.3.5. This option can be repeated.",
        "--with",
        metavar="REQUIREMENT",
    ),
    python: str | None = option(
        "Use this Python: a version such as 3.13, or a path.", "--python", metavar="PYTHON"
    ),
    env: Repeated = key_values("Set an environment variable. It never leaves this machine."),
    as_json: bool = JSON,
) -> None:
    """Add a runtime, or replace the one of that name. All else stays as in the worker's own.

    Example: benchyard runtimes add numpy-2.3 --with numpy==2.3.5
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
        done = f"The runtime {name} is already there"
    else:
        done = f"Replaced the runtime {name}"
    confirm(f"{done}: {profile.describe_versions()}.", _item(name, runtime, profile), as_json)
    for problem in profile.list_problems():
        note(f"{problem}\nJobs that need it are refused in this runtime.")


@runtimes.command()
def remove(name: str = argument("The runtime's name.", "NAME")) -> None:
    """Remove a runtime from this machine. Its results stay, and a running job finishes."""
    from benchyard_worker.agent.runtimes import declaring

    declaring.remove_runtime(load_settings(), name)
    note(f"Removed the runtime {name}.")
