# Rendering the report.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - python_abi=3.14=*_cp314
  - jinja2
  - lazy-loader
  - matplotlib-base
  - numpy
  - pandas
  - pyarrow
  - pydantic>=2.10
  - pyyaml
  - scipy
