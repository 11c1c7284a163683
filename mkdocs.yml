# The manual as a site. tools/docs builds it.
site_name: Krylane
site_description: Solves sparse Ax = b on a GPU or the CPU
site_dir: build/manual
strict: true

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

hooks: [tools/manual/root_pages.py]
watch: [README.md, CHANGELOG.md, bindings/python/krylane]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [bindings/python]
          options:
            allow_inspection: false  # it reads the source, so the manual needs no build
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            show_root_heading: true
            show_source: false

nav:
  - Overview: index.md
  - Tutorial: tutorial.md
  - How-to guides:
      - building.md
      - structures.md
      - flow.md
      - waves.md
      - time-steps.md
      - choosing.md
      - studies.md
      - clusters.md
      - ranks.md
      - python.md
      - c-and-fortran.md
      - validation.md
      - amd.md
  - Coming from:
      - SciPy: scipy.md
      - PETSc: petsc.md
      - AmgX: amgx.md
  - Reference:
      - commands.md
      - deck.md
      - inputs.md
      - files.md
      - methods.md
      - python-api.md
      - library.md
      - performance.md
      - changelog.md
      - Licence: licence.md
  - Explanation:
      - convergence.md
      - auto.md
  - Development:
      - architecture.md
      - testing.md
