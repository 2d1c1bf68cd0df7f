# Scoring with the selectors that do not use torch, and evaluation.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - python_abi=3.14=*_cp314
  - filelock
  - lazy-loader
  - numba
  - numpy
  - pandas
  - pyarrow
  - pydantic>=2.10
  - scikit-learn
  - scipy
  - threadpoolctl
  - tqdm
