# The manual. Each report's site starts from these settings too, with its own name and pages.
site_name: pdreport
docs_dir: site_src
use_directory_urls: false
strict: true
theme:
  name: material
  font: false
  icon:
    logo: material/chart-bell-curve-cumulative
  features: [navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: {icon: material/weather-night, name: Switch to dark mode}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: {icon: material/weather-sunny, name: Switch to light mode}
plugins:
  - search: {separator: '[\s\-_.,:;()]+', pipeline: []}
markdown_extensions:
  - admonition
  - attr_list
  - md_in_html
  - pymdownx.superfences
extra:
  generator: false
extra_css: [assets/pdreport.css]
extra_javascript: [assets/pdreport.js]
exclude_docs: |
  *.map
  assets/javascripts/lunr/
nav:
  - index.md
  - tutorial.md
  - groups.md
  - guide.md
  - method.md
  - saved.md
  - inputs.md
  - reference.md
  - configuration.md
  - publishing.md
  - performance.md
  - architecture.md
