# What `make test-python` builds and tests the package with.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - scikit-build-core
  - pyspark=4
  - openjdk=21
  - pyarrow
  - pandas
  - polars
  - python-duckdb
  - pytest>=9
  - ruff
  - mypy
  - pandas-stubs
