# conda env create -f environment.yml
name: dataloupe
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  # The requirements are stated once, in pyproject.toml.
  - pip:
      - .
