# The download rule.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - python_abi=3.14=*_cp314
  - lazy-loader
  - pydantic>=2.10
  - requests
  - tqdm
