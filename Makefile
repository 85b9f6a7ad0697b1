PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint .constraints.txt

.PHONY: demo test lint check-install

demo: .venv/installed
	@mkdir -p runs/demo
	@$(BIN)/efr explain examples/data/support-call.txt -o runs/demo/results.jsonl
	@$(BIN)/efr report runs/demo/results.jsonl --format table
	@$(BIN)/efr report runs/demo/results.jsonl -o runs/demo/report.html
	@$(BIN)/efr report examples/data/month-results.jsonl --by team --by agent -o runs/demo/month.html
	@echo; echo "This call's report is in runs/demo/report.html, and that of a month of tickets in runs/demo/month.html"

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
