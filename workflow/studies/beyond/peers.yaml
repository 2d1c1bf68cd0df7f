# Scoring with external selectors. conda-forge lacks them, so peers.post-deploy.sh installs them.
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
  - pip
  - pyarrow
  - pydantic>=2.10
  - pytorch-cpu
  - scikit-learn
  - scipy
  - threadpoolctl
  - tqdm
  # Build and runtime dependencies of the external selectors.
  - cvxpy
  - cxx-compiler
  - future
  - matplotlib-base
  - networkx
  - seaborn-base
  - sortedcontainers
