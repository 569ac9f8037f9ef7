FROM python:3.13-slim AS sources
WORKDIR /src
ENV UV_PROJECT_ENVIRONMENT=/opt/benchyard UV_NO_CACHE=1 PATH=/opt/uv/bin:$PATH
COPY pyproject.toml uv.lock README.md ./
COPY tools tools
RUN python tools/get_uv.py /opt/uv
# Dependencies first, so that a change to Benchyard does not fetch them again.
RUN uv sync --frozen --no-dev --no-install-project
COPY backend backend
COPY worker worker
COPY frontend frontend
COPY migrations migrations

FROM sources AS build-cpu
RUN uv sync --frozen --no-dev --no-editable

FROM sources AS build-gpu
RUN uv sync --frozen --no-dev --no-editable --extra gpu

FROM python:3.13-slim AS runtime
# For --allow-repo. Add your repositories' compilers in an image that starts from this one.
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap git openssh-client \
    && rm -rf /var/lib/apt/lists/*
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --create-home benchyard \
    && install -d -o benchyard /var/lib/benchyard /run/benchyard
ENV PATH=/opt/benchyard/bin:$PATH PYTHONUNBUFFERED=1 \
    BENCHYARD_DATA=/var/lib/benchyard XDG_CACHE_HOME=/var/lib/benchyard/cache
USER benchyard
WORKDIR /var/lib/benchyard

FROM runtime AS gpu
# CUDA's libraries come as wheels; the container runtime adds the driver and NVML.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility CUPY_CACHE_DIR=/var/lib/benchyard/cache/cupy
COPY --from=build-gpu /opt/benchyard /opt/benchyard
CMD ["benchyard", "worker"]

FROM runtime AS cpu
COPY --from=build-cpu /opt/benchyard /opt/benchyard
EXPOSE 8000
CMD ["benchyard", "serve", "--host", "0.0.0.0"]
