"""Times the comparison pages on made-up results, through HTTP and in Chromium.

`python -m benchmarks.dashboards [--database KIND] [--runs N] [--chromium PATH]`

20 runs make 100,000 results, and 200 a million.
"""

import argparse
import shutil
from collections.abc import Callable
from statistics import median, quantiles

import sqlalchemy as sa
from playwright.sync_api import sync_playwright

from benchmarks.servers import TOKEN, Client, add_database_option, against, empty_database, serving
from benchyard.core.cases import Case
from benchyard.core.suites import SUITES, expand_suite
from benchyard.db import schema
from benchyard.db.engine import create_engine, session_factory
from benchyard.db.tables.results import Series, StoredResult
from tests.support.fleet import MadeUpFleet, cases

ROUNDS = 20
# A dashboard loads a chart when that comes near the screen, and marks it as busy until then.
_ALL_DRAWN = """[...document.querySelectorAll('.chart')].every(c => c.querySelector('.main-svg g'))
    && [...document.querySelectorAll('[aria-busy]')]
        .every(c => c.getBoundingClientRect().top > innerHeight)"""


def nightly_cases() -> list[Case]:
    """100 results on each CPU."""
    return [
        *expand_suite(SUITES["networks"].cases),
        *cases("stream", ["numba", "numpy"]),
        *cases("stream", kernels="triad", elements=[2**power for power in range(9, 25)]),
        *cases("stream", kernels="triad", threads=[1, 2, 4, 8]),
        *cases("fully-connected", batch=[1, 4, 16, 64, 256, 1024, 4096], inputs=1024, outputs=1024),
        *cases("rnn", ["numba", "numpy"], cell=["lstm", "gru", "tanh"]),
        *cases("peak", ["numba", "numpy"], dtype=["float32", "float64"]),
        *cases("im2col", ["numba", "numpy"]),
        *cases("pi-lstm", ["numba", "numpy"]),
        *cases("graph"),
        *cases("fully-connected", "numpy"),
    ]


def load(engine: sa.Engine, runs: int) -> list[tuple[str, float | None]]:
    """Fifty nodes of three classes. Returns each path with its target in milliseconds."""
    fleet = MadeUpFleet(session_factory(engine))
    [first, *_] = fleet.add("ash", 30) + fleet.add("birch", 12) + fleet.add("cedar", 8)
    *_, before, after = (fleet.run(nightly_cases()) for _ in range(runs))
    small = [fleet.run(nightly_cases(), on=[first]) for _ in range(2)]
    with engine.begin() as connection:
        if engine.dialect.name == "postgresql":  # It would do so by itself within a minute.
            connection.exec_driver_sql("ANALYZE")
        results, series = (
            connection.scalar(sa.select(sa.func.count(table.id)))
            for table in (StoredResult, Series)
        )
    print(f"{results} results in {series} series, on {engine.dialect.name}")
    small_pair, large_pair = f"run={small[0]}&run={small[1]}", f"run={before}&run={after}"
    return [
        (f"/api/v1/comparisons?{small_pair}", 30),
        (f"/api/v1/comparisons?{large_pair}&sort=worst", 1000),
        *((f"/compare?by={by}", 100) for by in ("hardware", "node", "backend")),
        ("/compare?network=MobileNet+v2", 100),
        (f"/compare?{small_pair}", 100),
        (f"/compare?{large_pair}", 1000),
        *((path, 100) for path in ("/scaling", "/scaling?by=node", "/roofline", "/rankings")),
        ("/precisions", 100),
        (f"/checks?run={small[1]}", 100),
        (f"/checks?run={after}", None),
    ]


def time_replies(client: Client, path: str, target: float | None) -> None:
    first = client.call("GET", path)
    size = len(first.content) / 1000
    times = [1000 * client.call("GET", path).seconds for _ in range(ROUNDS)]
    slow = quantiles(times, n=20, method="inclusive")[-1]
    timing = f"first {1000 * first.seconds:4.0f} ms, then"
    timing += f"{median(times):6.0f} ms, p95 {slow:4.0f} {against(slow, target, 'ms'):18}"
    print(f"{path:52}{timing}{size:5.0f} kB {against(size, None if 'api' in path else 300, 'kB')}")


def time_drawing(url: str, paths: list[str], chromium: str) -> None:
    """From asking for the page until its last chart is drawn, with plotly.js in the cache."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(base_url=url)
        page.set_extra_http_headers({"Authorization": f"Bearer {TOKEN}"})
        for path in paths:
            times = []
            for _ in range(4):
                page.goto(path, wait_until="domcontentloaded")
                drawn = page.wait_for_function(f"() => {_ALL_DRAWN} && performance.now()")
                times.append(drawn.json_value())
            print(f"{path:52}{median(times[1:]):6.0f} ms {against(median(times[1:]), 1000, 'ms')}")


def main(load: Callable[[sa.Engine, int], list[tuple[str, float | None]]] = load) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_database_option(parser)
    parser.add_argument("--runs", type=int, default=20)
    chromium = shutil.which("chromium") or shutil.which("chromium-headless-shell")
    parser.add_argument("--chromium", default=chromium)
    options = parser.parse_args()
    for kind in options.database:
        with empty_database(kind) as url:
            schema.migrate(engine := create_engine(url))
            paths = load(engine, max(2, options.runs))
            engine.dispose()
            with serving(url) as server:
                server.wait_until_idle()
                for path, target in paths:
                    time_replies(Client(server.url), path, target)
                if options.chromium:
                    print("Until the charts are drawn")
                    pages = [path for path, target in paths if target and "api" not in path]
                    time_drawing(server.url, pages, options.chromium)


if __name__ == "__main__":
    main()
