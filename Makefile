# Each target installs what it needs. CONTRIBUTING.md describes them.

PYTHON ?= python3
PREFIX ?= /usr/local
VENV := $(CURDIR)/.venv/bin
CONFIGURE := cmake -S . -G Ninja --log-level=WARNING -DCMAKE_UNITY_BUILD=ON
BUILD := cmake --build
# Ninja's default is two more jobs than cores, which only costs memory.
export CMAKE_BUILD_PARALLEL_LEVEL ?= $(shell getconf _NPROCESSORS_ONLN)
CTEST := ctest --output-on-failure --no-tests=error --parallel $(CMAKE_BUILD_PARALLEL_LEVEL)
CXX_FILES = $(shell git ls-files '*.cpp' '*.cu' '*.h')
HAS_NVCC = $(if $(shell command -v nvcc),ON,OFF)

.PHONY: all demo install python test lint format sanitize-address sanitize-thread fuzz bench dist check-dist clean
.NOTPARALLEL:

all:
	scripts/install_packages.sh build
	$(CONFIGURE) -B build
	$(BUILD) build --target unmix_cli

demo: all
	build/cli/unmix demo -o unmix-demo

install: all
	cmake --install build --prefix $(PREFIX)

.venv/bin/pip:
	scripts/install_packages.sh python
	$(PYTHON) -m venv .venv
	$(VENV)/pip install --quiet 'pip>=25.1'

# A dependency group of pyproject.toml.
.venv/has-%: pyproject.toml | .venv/bin/pip
	$(VENV)/pip install --quiet --group $*
	touch $@

# python-picard ships its own tests in its source archive alone.
.venv/src/picard: .venv/has-test
	rm -rf $@ && mkdir -p $@
	$(VENV)/pip download --quiet --no-deps --no-binary python-picard --dest $@ \
	  $$($(VENV)/pip freeze | grep '^python.picard==')
	tar -xzf $@/*.tar.gz -C $@ --strip-components=1

# The lingam package needs an older SciPy than the other baselines.
.venv/has-lingam: pyproject.toml | .venv/bin/pip
	$(PYTHON) -m venv .venv/lingam
	$(VENV)/pip --python .venv/lingam/bin/python install --quiet --group lingam
	touch $@

# The package in build/python, which .venv then imports.
python: .venv/has-build
	scripts/install_packages.sh build
	$(CONFIGURE) -B build -DUNMIX_BUILD_PYTHON=ON -DPython_EXECUTABLE=$(VENV)/python $(CMAKE_OPTIONS)
	$(BUILD) build
	echo $(CURDIR)/build/python > $$(echo .venv/lib/python*/site-packages)/unmix.pth

test: .venv/src/picard
	scripts/install_packages.sh test
	$(MAKE) python CMAKE_OPTIONS="-DUNMIX_BUILD_TESTS=ON -DUNMIX_BUILD_CUDA=$(HAS_NVCC)"
	$(CTEST) --test-dir build
	$(VENV)/pytest --numprocesses=auto

# After `make test`: clang-tidy reads that build's commands, and mypy its stub.
lint: .venv/has-lint
	scripts/install_packages.sh lint
	@clang-format-14 --dry-run -Werror $(CXX_FILES)
	$(VENV)/ruff format --check
	$(VENV)/ruff check
	MYPYPATH=build/python $(VENV)/mypy -p unmix -p bench -p examples
	run-clang-tidy-22 -quiet -p build -source-filter '(?!.*nanobind)'

format: .venv/has-lint
	scripts/install_packages.sh lint
	@clang-format-14 -i $(CXX_FILES)
	$(VENV)/ruff format

sanitize-address: SANITIZERS := address,undefined
sanitize-thread: SANITIZERS := thread
# GCC's ThreadSanitizer fails to start under the wide address randomisation of recent kernels.
sanitize-thread: LAUNCHER := setarch --addr-no-randomize
sanitize-address sanitize-thread:
	scripts/install_packages.sh build test
	$(CONFIGURE) -B build-$@ -DUNMIX_BUILD_TESTS=ON -DUNMIX_SANITIZERS=$(SANITIZERS)
	$(BUILD) build-$@ --target cpp_tests
	$(LAUNCHER) $(CTEST) --test-dir build-$@

FUZZ_SECONDS ?= 600
fuzz: all
	scripts/install_packages.sh fuzz
	$(CONFIGURE) -B build-fuzz -DCMAKE_CXX_COMPILER=clang++-22 -DUNMIX_BUILD_FUZZERS=ON \
	  -DUNMIX_SANITIZERS=address,undefined
	$(BUILD) build-fuzz --target fuzzers
	tests/fuzz/run.sh $(FUZZ_SECONDS) $(ARGS)

# Some machines set these two for an old OpenBLAS, and they would slow the baselines.
bench: python .venv/has-bench .venv/has-lingam $(if $(filter amica,$(ARGS)),.venv/has-amica)
	scripts/install_packages.sh bench
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(VENV)/python -m bench $(ARGS)

dist: .venv/has-dist
	scripts/install_packages.sh build
	PATH="$(VENV):$$PATH" scripts/build_dist.sh

check-dist: dist
	scripts/install_packages.sh check-dist
	scripts/check_dist.sh

clean:
	rm -rf build build-* dist .venv unmix-demo
