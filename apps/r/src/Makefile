# The project's own CMake build makes the whole library. project/ links to its sources, which R CMD build copies in.
# CMake reads the compiler's launcher and the number of jobs from the environment. R overrides CXX, so another compiler
# goes in LOGSUM_CMAKE_FLAGS.
CPP11_INCLUDE = $(shell "$(R_HOME)/bin/Rscript" --vanilla -e 'cat(system.file("include", package = "cpp11"))')
CMAKE_BUILD_PARALLEL_LEVEL ?= $(shell getconf _NPROCESSORS_ONLN)

logsum.so: $(wildcard *.cpp *.hpp)
	cmake -S project -B project/build --log-level=WARNING -DLOGSUM_TESTS=OFF -DLOGSUM_BENCHMARKS=OFF \
	  -DLOGSUM_R_BINDING="$(CURDIR)" -DR_INCLUDE="$(R_INCLUDE_DIR)" -DCPP11_INCLUDE="$(CPP11_INCLUDE)" \
	  $(LOGSUM_CMAKE_FLAGS)
	MAKEFLAGS= cmake --build project/build --target logsum_r --parallel $(CMAKE_BUILD_PARALLEL_LEVEL)
	rm -rf project/build

clean:
	rm -rf project/build logsum.so

.PHONY: clean
