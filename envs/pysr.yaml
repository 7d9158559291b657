channels:
  - conda-forge
dependencies:
  - python=3.11
  - pysr=0.16.8
  - julia=1.10.4
  - numpy<2
  - pandas<3
  - scikit-learn<1.6
