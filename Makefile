# `make` installs everything and runs the study. `make check` runs all checks.

# The interpreter that creates .venv: by default the first of these that is recent enough.
PYTHON ?= python3.14 python3
CORES ?= all
SCALE ?= quick
# Further keys of config.yaml, as KEY=VALUE.
CONFIG ?=
# For `make refit`: its own options, and Snakemake's.
OPTIONS ?=
# The URL of PyTorch's CPU-only index. Without it, Linux gets the CUDA build, which takes 5 GB.
TORCH_INDEX ?=

export PATH := $(CURDIR)/.venv/bin:$(PATH)
# Container images often set this, and uv installs no bytecode. Each process would then compile the
# libraries that it imports, which triples its start-up time.
unexport PYTHONDONTWRITEBYTECODE
PUBLISHED := reports/standard
INSTALL := .venv/bin/uv pip install --quiet --python .venv --constraints envs/pip.pin.txt
VERSION_CHECK := import sys; sys.exit(sys.version_info < (3, 14))

.PHONY: study install check lint test smoke redraw refit benchmark pins

study: install
	.venv/bin/snakemake --cores $(CORES) --config scale=$(SCALE) $(CONFIG)

install: .venv/installed

check: lint test smoke

lint: .venv/installed-dev
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/snakefmt --check Snakefile workflow benchmarks
	.venv/bin/snakemake --lint

test: .venv/installed-dev
	.venv/bin/pytest --numprocesses auto --dist worksteal --durations 20

# Uses the FEATSCREEN_DATA mirror if there is one, and never the network.
smoke: .venv/installed-dev
	.venv/bin/snakemake --cores $(CORES) --config scale=smoke offline=true
	.venv/bin/pytest tests/workflow/check_smoke_report.py

# Renders the committed report again from its results table.
redraw: install
	.venv/bin/python -m featscreen.reporting.render $(PUBLISHED)/results.parquet $(PUBLISHED)

# Repeats a random sample of the committed report's jobs, and compares their values.
refit: install
	.venv/bin/python -m featscreen.cli.refit $(PUBLISHED)/results.parquet $(OPTIONS) \
		--cores $(CORES) $(if $(CONFIG),--config $(CONFIG))

# Times every selector and its baselines, and writes reports/speed. It needs an idle machine.
benchmark: .venv/installed-dev
	$(INSTALL) --editable '.[peers]' abess
	.venv/bin/snakemake --snakefile benchmarks/speed/Snakefile --cores 2 $(if $(CONFIG),--config $(CONFIG))

# Needs conda on PATH. It does not install the project, so outdated pins cannot block it.
pins: .venv/bin/uv
	.venv/bin/uv run --no-project --with pyyaml python scripts/pin.py

.venv/bin/uv: .python-version
	@for python in $(PYTHON); do \
		$$python -c '$(VERSION_CHECK)' 2>/dev/null && exec $$python -m venv --clear .venv; \
	done; \
	echo 'featscreen needs Python 3.14 or later (tried: $(PYTHON)).' \
		'Install it, or pass its path: make PYTHON=/path/to/python' >&2; \
	exit 1
	.venv/bin/python -m pip install --quiet --disable-pip-version-check uv

.venv/installed: .venv/bin/uv pyproject.toml envs/pip.pin.txt
	$(if $(TORCH_INDEX),$(INSTALL) --no-deps --default-index $(TORCH_INDEX) torch)
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev]'
	touch $@
