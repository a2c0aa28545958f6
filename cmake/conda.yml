# The compiler and libraries for a system without recent Debian packages. cmake/bootstrap installs them.
channels: [conda-forge, nodefaults]
dependencies:
  - cxx-compiler
  - cmake
  - make
  - python
  - pip
  - tbb-devel
  - eigen
  - libboost-devel
  - libhwy
  - tomlplusplus
  - nlohmann_json
  - fmt
  - fast_float
  - isa-l
  - libiconv
  - hdf5
  - doctest
  - benchmark
