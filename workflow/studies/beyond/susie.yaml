# Scoring with SuSiE: the packages of envs/numeric.yaml, plus susieR and Rfast, which speeds it up.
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
  - r-rfast
  - r-susier
  - scikit-learn
  - scipy
  - threadpoolctl
  - tqdm
