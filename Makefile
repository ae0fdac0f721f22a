# Every target sets up what it needs in .venv.

PYTHON ?= python3
DATA ?= ../shared/data
ONLY ?= all
BIN := .venv/bin
# As the `rollmark` command sets it: on small matrices, more threads only spin.
export OPENBLAS_NUM_THREADS ?= 1

.PHONY: demo test lint bench accuracy

demo: .venv/demo.installed
	$(BIN)/rollmark demo $(ARGS)

test: .venv/dev.installed
	@.ci/system-packages
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/dev.installed
	@$(BIN)/python -m benchmarks speed $(ONLY) --data "$(DATA)"

accuracy: .venv/dev.installed
	@$(BIN)/python -m benchmarks accuracy $(ONLY) --data "$(DATA)"

# Set-up talks on standard error, so that a benchmark's output is only its results.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Rollmark needs Python 3.11 or later.")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || .ci/system-packages python3-venv >&2
	@$(PYTHON) -m venv .venv >&2

.venv/demo.installed: pyproject.toml | $(BIN)/pip
	@echo "Installing Rollmark into .venv" >&2
	@$(BIN)/pip install --quiet --editable '.[demo]' >&2
	@touch $@

# face_recognition, the tests' oracle, asks for dlib's source package; dlib-bin is the same library.
.venv/dev.installed: pyproject.toml | $(BIN)/pip
	@echo "Installing Rollmark and its test tools into .venv" >&2
	@$(BIN)/pip install --quiet --editable '.[dev]' >&2
	@$(BIN)/pip install --quiet --no-deps face_recognition==1.3.0 >&2
	@touch $@ .venv/demo.installed
