# The checks of `make lint`, with the versions in uv.lock. Enable them with `uv run pre-commit install`.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: uv run --locked --all-extras ruff check --fix --force-exclude
        language: unsupported
        types: [python]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: uv run --locked --all-extras ruff format --force-exclude
        language: unsupported
        types_or: [python, markdown]
        require_serial: true
      - id: mypy
        name: mypy
        entry: uv run --locked --all-extras mypy
        language: unsupported
        files: ^(src/|pyproject\.toml$)
        pass_filenames: false
      - id: lint-imports
        name: import-linter
        entry: uv run --locked --all-extras lint-imports
        language: unsupported
        files: ^(src/|pyproject\.toml$)
        pass_filenames: false
