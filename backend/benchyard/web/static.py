"""Style sheets and scripts. Nothing is loaded from another host."""

import gzip
from functools import cache
from importlib.metadata import version
from importlib.resources import files

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles

from benchyard.core.assets import asset_folder

# The version in its name lets browsers cache it forever.
PLOTLY_PATH = f"/static/plotly-{version('plotly')}.min.js"


@cache
def _plotly_source(compressed: bool) -> bytes:
    source = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    return gzip.compress(source, compresslevel=3) if compressed else source


def _plotly(request: Request) -> Response:
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if compressed := "gzip" in request.headers.get("accept-encoding", ""):
        headers["Content-Encoding"] = "gzip"
    return Response(_plotly_source(compressed), headers=headers, media_type="text/javascript")


def mount_static(app: FastAPI) -> None:
    app.add_route(PLOTLY_PATH, _plotly, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=asset_folder("frontend") / "static"))
