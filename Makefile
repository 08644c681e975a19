PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-oldest lint bench

demo: .venv/has-core
	$(BIN)/truecast backtest --example --report demo.html

test: .venv/has-test
	$(BIN)/pytest -q -n 2

# Each library at its lower bound in pyproject.toml, in an environment of its own.
test-oldest: .venv/has-core
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .cache/oldest
	$(BIN)/uv pip compile --quiet --python .cache/oldest --resolution lowest-direct pyproject.toml \
		--extra serve --extra cluster --extra river > .cache/oldest/bounds.txt
	$(BIN)/uv pip install --quiet --python .cache/oldest -c .cache/oldest/bounds.txt --editable ".[test]"
	.cache/oldest/bin/pytest -q -n 2

lint: .venv/has-lint .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python .ci/private_imports.py src tests benchmarks
	$(BIN)/mypy
	$(BIN)/lint-imports

# Run it while nothing else does. `make bench ONLY=engine` runs one part.
ONLY ?= engine lanes startup reading backtest advice programme operating crowding pages regret research
bench: .venv/has-bench
	set -e; for part in $(ONLY); do $(BIN)/python benchmarks/$$part.py; done

.venv/has-core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/has-%: .venv/has-core
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
