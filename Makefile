PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint .constraints.txt

.PHONY: demo test lint check-install

demo: .venv/installed
	@mkdir -p runs/demo
	@$(BIN)/efr explain examples/data/support-call.txt -o runs/demo/results.jsonl
	@$(BIN)/efr report runs/demo/results.jsonl --format table
	@$(BIN)/efr report runs/demo/results.jsonl -o runs/demo/report.html
	@echo; echo "The report is in runs/demo/report.html"

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# FROM=wheel or FROM=git
check-install: .venv/installed-dev
	bash tests/check_install.sh $(or $(FROM),wheel)

.venv/installed: setup.cfg .constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) torch==2.13.0
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev]'
	@touch $@
