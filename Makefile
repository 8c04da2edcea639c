# Each target installs what it needs: Python packages into .venv*, programs into koza's cache.

PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

# The tests that lean most on the frameworks and numpy, and the releases at both ends of their range.
VERSION_TESTS := $(addprefix tests/frameworks/,sklearn/test_estimators.py sklearn/test_pipelines.py \
	sklearn/test_wrappers.py xgboost lightgbm) \
	tests/model tests/scoring/test_cluster.py $(foreach name,reading csv parquet,tests/data/test_$(name).py)
# These need coffea and ROOT, which only `make test` installs.
VERSION_TESTS += $(foreach name,awkward list_expressions,--ignore tests/model/test_$(name).py)
PYTHON_oldest := 3.11
PYTHON_newest := 3.13
PACKAGES_oldest := scikit-learn==1.3.0 xgboost==1.7.6 lightgbm==3.3.5 numpy==1.26.4 'pandas<3' \
	pyarrow==21.0.0
PACKAGES_newest := scikit-learn xgboost lightgbm pandas dask distributed

.PHONY: demo test lint docs test-versions test-oldest test-newest test-install validate census bench

demo: .venv/installed
	$(BIN)/koza demo

test: lint
	$(BIN)/koza install-root
	$(BIN)/python tests/programs.py tools $(BIN)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/installed-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/site

test-versions: test-oldest test-newest

test-oldest test-newest: test-%: .venv/installed
	"$$($(BIN)/python tests/programs.py python $(PYTHON_$*))" -m venv .venv-$*
	.venv-$*/bin/pip install --quiet --upgrade --editable ".[tables,hdf5,dask]" pytest hypothesis $(PACKAGES_$*)
	.venv-$*/bin/pytest $(VERSION_TESTS)

test-install: .venv/installed
	bash tests/installation.sh

validate: cases .venv/installed-test
	$(BIN)/koza install-root
	for script in recorded higgs forests; do $(BIN)/python validate/$$script.py "$(CASES)" || exit; done

census: cases .venv/installed-test
	$(BIN)/koza install-root
	$(BIN)/python validate/census.py "$(CASES)"

bench: cases .venv/installed-bench
	$(BIN)/koza install-root
	for name in sweep tmva cpp rdataframe training scoring validation commands categories; do \
		$(BIN)/python benchmarks/$$name.py "$(CASES)" || exit; done

.PHONY: cases
cases:
	@test -d "$(CASES)" || { echo "name the folder of cases: make $(MAKECMDGOALS) CASES=folder"; exit 2; }

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[sklearn,report,conda]"
	touch $@

.venv/installed-docs: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[docs]"
	touch $@

.venv/installed-%: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[all,$*]"
	touch $@ .venv/installed
