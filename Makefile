PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

FLAKES := mountproof-results/flakes

.PHONY: demo test lint quick system-packages track-record cgroup-v2 benchmark flakes kills fuzz

demo: $(INSTALLED)
	$(BIN)/mountproof run live-upgrade staging-collision --from 1.7.7 --to 1.9.7

test: lint system-packages
	$(BIN)/pytest -n 2 --dist loadfile --durations 10

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

quick: lint
	$(BIN)/pytest -n 2 -m "not cluster and not root and not downloads"

system-packages:
	@tests/install-debian-packages

benchmark: $(INSTALLED)
	$(BIN)/python -m tools.benchmark

flakes: $(INSTALLED)
	BIN=$(BIN) tools/flakes $(FLAKES)

# A fail is part of the record, so it does not stop the page from being written.
track-record: $(INSTALLED)
	-$(MAKE) flakes
	$(BIN)/python tools/track_record.py $(FLAKES)/busy $(FLAKES)/releases $(FLAKES)/from-* > $(FLAKES).md
	mv $(FLAKES).md docs/track-record.md

kills: $(INSTALLED) system-packages
	for backend in namespaces docker ssh; do $(BIN)/python -m tests.kills $$backend || exit; done

fuzz: $(INSTALLED)
	$(BIN)/pip install --quiet --target .venv/fuzz atheris
	PYTHONPATH=.venv/fuzz $(BIN)/python -m tests.fuzz mountproof-results/fuzz

cgroup-v2: $(INSTALLED)
	$(BIN)/python tests/cgroup_v2/run.py

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("mountproof needs Python 3.11 or later; name one with PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
