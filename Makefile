PYTHON ?= python3
# uv is brought into .tools if this machine has none.
UV := $(or $(shell command -v uv),.tools/bin/uv)

.PHONY: run test lint install
.DELETE_ON_ERROR:

run: SYNC = --no-dev
run: install
	.venv/bin/benchyard up --suite quick $(if $(PORT),--port $(PORT))

# The variables save CPU time: no idle BLAS threads spin, the tests' bytecode is kept, and pytest
# does not recompile every package that has a plugin.
test: install
	OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 \
		.venv/bin/pytest -p xdist -p timeout -p hypothesispytest \
		--numprocesses 4 --dist loadgroup --no-loadscope-reorder

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# --inexact keeps what the user has added: the GPU packages, and their own workloads.
install: | $(UV)
	$(UV) sync --frozen --inexact $(SYNC) $(addprefix --extra ,$(EXTRAS)) \
		$(addprefix --group ,$(DEPENDENCY_GROUPS)) \
		$(if $(filter-out python3,$(PYTHON)),--python $(PYTHON))
	@.venv/bin/python -m compileall -q backend worker

.tools/bin/uv:
	$(PYTHON) tools/get_uv.py .tools

# Secrets for Docker Compose.
.env:
	umask 077 && $(PYTHON) -c "import secrets, sys; \
	print(*(f'{name}={secrets.token_hex(24)}' for name in sys.argv[1:]), sep='\n')" \
	POSTGRES_PASSWORD REDIS_PASSWORD BENCHYARD_ADMIN_TOKEN BENCHYARD_JOIN_TOKEN > $@
