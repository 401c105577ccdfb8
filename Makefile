PYTHON ?= python3
DOCS ?= examples/documents
Q ?= When may a field party leave the station, what happens if it misses a radio check, and how is a seriously ill person evacuated in winter?

BIN := .venv/bin
LOWEST := .tools/lowest
INSTALL := $(BIN)/python -m uv pip install --quiet --python $(BIN)/python --constraints constraints.txt
# An editable install links each file, so it is made again when a file is added or removed.
PACKAGES := $(dir $(wildcard */__init__.py))
FILES := $(shell find *.py $(PACKAGES) -type f -not -name '*.pyc' | sort | cksum | cut -d' ' -f1)
INSTALLED := .venv/installed-$(FILES)

.PHONY: demo install models test lint test-slow test-live test-cluster test-lowest constraints

# The shell gets these as variables, so a question's quotes and dollar signs stay text.
demo: export DEMO_QUESTION := $(value Q)
demo: export DEMO_DOCS := $(value DOCS)
demo: $(INSTALLED)-base
	@$(BIN)/sourcebook ask --docs "$$DEMO_DOCS" --thread "demo-$$$$" -- "$$DEMO_QUESTION"; code=$$?; \
	if [ $$code = 0 ] || [ $$code = 4 ]; then \
		$(BIN)/sourcebook export "demo-$$$$" -o report.md && $(BIN)/sourcebook export "demo-$$$$" -o report.html; \
	else exit $$code; fi

install: $(INSTALLED)-dev

models: install
	$(BIN)/sourcebook doctor --fetch --home .venv/doctor

# One worker more than two cores, since many tests wait for a process or a browser.
test: models
	$(BIN)/pytest -n 3 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p sourcebook
	$(BIN)/lint-imports

test-slow: models
	$(BIN)/pytest -n 2 -m slow

test-live: install
	tests/live/install.sh
	$(BIN)/pytest -m live tests/live

test-cluster: install
	tests/cluster/install.sh
	$(BIN)/pytest -m cluster tests/cluster

# TESTS narrows it: make test-lowest TESTS=tests/library
test-lowest: $(BIN)/uv
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --all-extras --resolution lowest-direct --python $(LOWEST) pyproject.toml \
		> $(LOWEST)/lowest.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/lowest.txt \
		--reinstall-package sourcebook --editable '.[all]' --group dev uv
	$(LOWEST)/bin/pytest $(TESTS)

constraints: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --all-extras --universal --python-version 3.11 --no-header --no-annotate \
		--group dev pyproject.toml -o constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

$(INSTALLED)-base: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --compile-bytecode --reinstall-package sourcebook --editable .
	@rm -f .venv/installed-*; touch $@

$(INSTALLED)-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --compile-bytecode --reinstall-package sourcebook --editable '.[all]' --group dev
	@rm -f .venv/installed-*; touch $(INSTALLED)-base $@
