PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
TORCH := torch==2.13.0

.PHONY: setup demo pdf test test-fast bench mutants lint torch requirements

setup: $(READY)

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	touch $@

demo: $(READY)
	$(BIN)/rnncourse build
	$(BIN)/python -m rnncourse.demo _build

pdf: $(READY)
	$(BIN)/rnncourse build --pdf

# The tests start hundreds of interpreters, which may be set not to cache bytecode themselves.
test: $(READY)
	$(BIN)/python -m compileall -q exercises solutions grader book
	$(BIN)/pytest --numprocesses auto --dist loadgroup

# No site build, browser, kernel or training.
test-fast: $(READY)
	$(BIN)/pytest --numprocesses auto -m "not (site or browser or slow or training)"

# Needs Linux, Chromium and a quiet machine. It goes on past a missed goal, and then fails.
bench: torch
	rm -rf _build/bench
	@status=0; for benchmark in cells.py gradcheck.py checks.py fault_localization.py exercises.py grading.py term.py \
		"building.py --keep _build/bench" "browser.py _build/bench/_build/html" \
		"fault_localization_in_browser.py _build/bench/_build/html"; do \
		printf '\n## benchmarks/%s\n\n' "$$benchmark"; \
		$(BIN)/python benchmarks/$$benchmark || status=1; \
	done; exit $$status

mutants: $(READY)
	$(BIN)/pytest --numprocesses auto --all-mutants -rP tests/rnnref/test_mutants.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# PyTorch is large and only the tests use it, so those tests skip until this has been run.
torch: $(READY)
	$(BIN)/pip install --quiet $(TORCH)

# Needs uv. Pins every platform and every Python from 3.11 in one file.
requirements:
	uv pip compile --quiet pyproject.toml --extra test --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make requirements" --output-file requirements.txt
