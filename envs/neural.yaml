# Scoring with the neural selectors.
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
  - pytorch-cpu
  - scikit-learn
  - scipy
  - threadpoolctl
  - tqdm
