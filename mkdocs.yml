# `make docs` builds site/ from this file, with Zensical.
site_name: surveyrisk
use_directory_urls: false  # Links then work without a web server.

theme:
  font: false  # The default fonts are loaded from Google.
  features: [content.code.copy, navigation.sections]

nav:
  - Overview: index.md
  - Tutorial: tutorial.md
  - Data:
      - Your data: data.md
      - Recipes: recipes.md
      - Describing a survey: describe.md
  - Models:
      - Training: training.md
      - Feature selection: selection.md
      - Python and notebooks: python.md
      - Using a model: predict.md
  - Results:
      - The report: report.md
      - Area estimates: areas.md
      - Outbreaks: outbreaks.md
      - Targeting: target.md
      - Studies: studies.md
  - Operations:
      - Tracking: tracking.md
      - Hydra: hydra.md
      - DVC: dvc.md
      - Performance: performance.md
      - Development: development.md
  - Reference:
      - Configuration: reference/configuration.md
      - Python API: reference/api.md

markdown_extensions:
  - tables
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: google
            filters: ['!^_']
            heading_level: 3
            members_order: source
            separate_signature: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
