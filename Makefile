PYTHON ?= python3
BIN := .venv/bin
APP_READY := .venv/.app-installed
READY := .venv/.installed

.PHONY: app install test check check-js docs notebooks assets wheel-check

app: $(APP_READY)
	$(BIN)/supfl app

install: $(READY)

# Files run in their own order. By default those with few tests would run last, and those are the
# slow ones with a browser, so that one core would finish long after the other.
test: $(READY)
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder --durations 20

check: check-js $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The only target that needs Node.js (18 or later).
check-js: node_modules/.package-lock.json
	npm run --silent check

docs: $(READY)
	$(BIN)/python -m docs.reference
	$(BIN)/mkdocs build --strict

notebooks: $(READY)
	$(BIN)/jupyter notebook notebooks

assets: $(READY)
	$(BIN)/python -m supfl_core.teaching.demo_assets

wheel-check: $(READY)
	bash .ci/wheel-check

$(APP_READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

$(READY): $(APP_READY) requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
