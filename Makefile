# Needs only Python, git and make. uv, if missing, is installed into .tools/.
PYTHON ?= $(shell command -v python3 || command -v python)
UV := $(or $(shell command -v uv),.tools/bin/uv)

export MLFLOW_DISABLE_TELEMETRY = true
export DVC_NO_ANALYTICS = 1

.PHONY: demo test lint docs test-umap

demo: | $(UV)
	$(UV) run --locked python -m src.train model=lgb_xgb
	$(UV) run --locked surveyrisk train dataset=bangladesh_contraception output=outputs/bangladesh

test: | $(UV)
	$(UV) run --locked --all-extras pytest -n auto --maxprocesses 4 --cov

lint: | $(UV)
	$(UV) run --locked --all-extras ruff check .
	$(UV) run --locked --all-extras ruff format --check .
	$(UV) run --locked --all-extras mypy
	$(UV) run --locked --all-extras lint-imports

docs: | $(UV)
	$(UV) run --locked --all-extras zensical build --clean --strict

test-umap: | $(UV)
	$(UV) run --locked --all-extras pytest -m umap

# Debian's Python may lack venv, and another may lack pip.
.tools/bin/uv:
	($(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv) || $(PYTHON) -m pip install --quiet --upgrade --target .tools uv
