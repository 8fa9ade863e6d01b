site_name: bj-env
site_description: Blackjack with an answer key
strict: true
use_directory_urls: false
hooks: [scripts/site_pages.py]

theme:
  name: readthedocs
  highlightjs: false # which would be fetched from elsewhere

extra_css: [docs/site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            docstring_style: google
            docstring_options: { returns_multiple_items: false, returns_named_value: false }
            extensions: [dataclasses, "scripts/site_pages.py:WithoutPrivateFields"]
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav: # the hook adds the reference of public names
  - Start: README.md
  - Learn and plan:
      - docs/environments.md
      - docs/lesson.md
      - docs/planning.md
      - docs/gambler.md
      - docs/training.md
      - docs/libraries.md
      - docs/offline.md
  - Grade and compare:
      - docs/players.md
      - docs/solver.md
      - docs/luck.md
      - docs/counting-benchmark.md
      - docs/language.md
  - Play and count:
      - docs/course.md
      - docs/web.md
      - docs/terminal.md
      - docs/counting.md
      - docs/study.md
  - Reference:
      - docs/glossary.md
      - docs/rules.md
      - docs/settings.md
      - docs/formats.md
      - docs/api.md
  - The project:
      - docs/performance.md
      - docs/architecture.md
      - CONTRIBUTING.md
      - CHANGELOG.md
