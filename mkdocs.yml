# `make docs` gathers the pages into build/pages (see docs/reference.py), and builds the site.
site_name: SupFL
docs_dir: build/pages
site_dir: build/site
use_directory_urls: false

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

nav:
  - README.md
  - Use it:
      - Tutorial: docs/tutorial.md
      - docs/concepts.md
      - docs/data.md
      - docs/marking.md
      - docs/reports.md
      - docs/app.md
  - Study it:
      - docs/method.md
      - docs/paper.md
      - docs/comparing.md
      - docs/results.md
  - Look it up:
      - Overview: docs/reference.md
      - reference/library.md
      - reference/command_line.md
      - reference/settings.md
      - reference/file_formats.md
      - docs/formats.md
  - Change it:
      - docs/contributing.md
      - CHANGELOG.md
not_in_nav: /benchmarks/*

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            inherited_members: true
            filters: ["!^_"]
            members_order: source
            separate_signature: true
            show_root_heading: true
            show_source: false
            # tests/test_help.py checks the docstrings, which may give several names one entry.
            docstring_options: {warnings: false}
