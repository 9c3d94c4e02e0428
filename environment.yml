name: dataloupe
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - cachetools>=5.5
  - filelock>=3.16
  - holoviews>=1.23
  - linkify-it-py<3
  - natsort>=8.4
  - numpy>=2.0
  - pandas>=3.0
  - panel>=1.9.6,<2
  - pillow>=11.3
  - platformdirs>=4.3
  - pooch>=1.9
  - pyarrow>=18
  - scipy>=1.14
  - tqdm>=4.66
  - pip
  - pip:
      - .
