# From the project's folder: conda env create -f environment.yml
name: bayesmake
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - cmdstan=2.39.0
  - pip
  - pip:
      - -r requirements.lock
      - -e .
