PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
INSTALLED_TO_RUN := .venv/.installed-to-run
LOWEST := .venv/lowest
TOOLS := constraints.txt

FLAKES := mountproof-results/flakes
QUICK := not cluster and not root and not downloads

# A file's tests stay on one worker, so that they can share a run. Files start in the order that conftest.py gives.
PYTEST := $(BIN)/pytest --dist loadfile --no-loadscope-reorder --durations 10

# The tests start Python hundreds of times, and without cached bytecode each start would compile our source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all test-slow test-lowest lock lint quick system-packages track-record cgroup-v2 benchmark flakes same-answer kills fuzz

demo: $(INSTALLED_TO_RUN)
	$(BIN)/mountproof run live-upgrade staging-collision --from 1.7.7 --to 1.9.7

# A cluster mostly waits, so there are more workers than cores. Together they keep about ten clusters going.
test: lint system-packages
	$(PYTEST) -n 6 -m "not slow"

test-slow: $(INSTALLED) system-packages
	$(PYTEST) -n 2 -m slow
	TEST_DOCKER=26 $(PYTEST) -n 2 -m "not slow" -k docker tests/hosts tests/e2e/test_docker.py

test-all: test
	$(MAKE) test-slow

# The lowest versions are pinned first, so that a test tool which wants a later one is an error and not an upgrade.
test-lowest: $(INSTALLED)
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: \
		--output-file $(LOWEST)/constraints.txt pyproject.toml
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/constraints.txt --editable '.[test]'
	$(LOWEST)/bin/pytest -n 2 --dist loadfile -m "$(QUICK)"

# Writes the newest version of everything that the tests and linters use. The versions hold for every platform.
lock: $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --upgrade --no-annotate \
		--custom-compile-command 'make lock' --output-file $(TOOLS) pyproject.toml

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

quick: lint
	$(BIN)/pytest -n 2 --dist loadfile -m "$(QUICK)"

system-packages:
	@tests/install-debian-packages
	@tests/unpack-docker-26 .venv/docker-26

benchmark: $(INSTALLED)
	$(BIN)/python -m tools.benchmark
	$(BIN)/python -m tests.audit.benchmark

flakes: $(INSTALLED)
	BIN=$(BIN) tools/flakes $(FLAKES)

same-answer: $(INSTALLED)
	$(BIN)/python -m tools.same_answer mountproof-results/same-answer

# A fail is part of the record, so it does not stop the page from being written.
track-record: $(INSTALLED)
	-$(MAKE) flakes
	$(BIN)/python tools/track_record.py $(FLAKES)/busy $(FLAKES)/releases $(FLAKES)/from-* > $(FLAKES).md
	mv $(FLAKES).md docs/reference/track-record.md

kills: $(INSTALLED) system-packages
	for backend in namespaces docker ssh; do $(BIN)/python -m tests.kills $$backend || exit; done

fuzz: $(INSTALLED)
	$(BIN)/pip install --quiet --target .venv/fuzz atheris
	PYTHONPATH=.venv/fuzz $(BIN)/python -m tests.fuzz mountproof-results/fuzz

cgroup-v2: $(INSTALLED)
	$(BIN)/python tests/cgroup_v2/run.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("mountproof needs Python 3.11 or later; name one with PYTHON=...")'
	$(PYTHON) -m venv .venv

$(INSTALLED_TO_RUN): pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(INSTALLED): pyproject.toml $(TOOLS) | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint $(TOOLS) --editable '.[dev]'
	touch $@ $(INSTALLED_TO_RUN)
