# A thin layer over the CMake presets.
PRESET ?= test
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)

VENV := build/venv
PYTEST := JOULES_BUILD=build/$(PRESET) $(VENV)/bin/python -m pytest
RUN_TESTS := JOULES_BUILD=build/$(PRESET) scripts/run-tests
# These tests have targets of their own.
SLOW := guest packages portability
MAKEFLAGS += --no-print-directory

# $(call build,PRESET)
build = echo "Building in build/$(1)" && \
        cmake --preset $(1) -DCMAKE_RULE_MESSAGES=OFF \
            -DCMAKE_TARGET_MESSAGES=$(if $(filter release,$(1)),ON,OFF) >/dev/null && \
        cmake --build --preset $(1) -j $(JOBS) -- -s

.PHONY: all demo install wheel deb test-build test soak fuzz portability-test guest-test
.PHONY: package-test bench lint format clean

all:
	@scripts/install-packages build
	@$(call build,release)

demo: all
	build/release/joules run -- build/release/examples/heat

install:
	@cmake --preset release -DCMAKE_INSTALL_PREFIX=$(PREFIX) >/dev/null
	@$(call build,release)
	cmake --install build/release

wheel:
	@scripts/build-wheel

deb:
	@scripts/install-packages build deb
	@$(call build,deb)
	@rm -f build/deb/*.deb
	cd build/deb && cpack

$(VENV)/ready: tests/requirements.txt
	@scripts/install-packages build test
	@echo "Installing into $(VENV):" $$(grep -v '^#' $<)
	@python3 -m venv $(VENV)
	@$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-compile -r $<
	@touch $@

test-build: $(VENV)/ready
	@scripts/install-packages build test
	@$(call build,$(PRESET))

# PRESET=asan or PRESET=tsan runs a choice of them under a sanitizer.
test: test-build
	$(RUN_TESTS) tests $(addprefix --ignore=tests/,$(SLOW))

soak: test-build
	JOULES_SOAK_SECONDS=$(or $(DURATION),900) $(PYTEST) -n 3 -rP -o faulthandler_timeout=0 tests/soak

fuzz: $(VENV)/ready
	@$(call build,fuzz)
	scripts/fuzz $(or $(DURATION),600)

portability-test: test-build
	@scripts/install-packages portability
	TEST_JOBS=3 $(RUN_TESTS) tests/portability

guest-test: test-build
	@scripts/install-packages guest
	$(PYTEST) tests/guest

package-test: test-build wheel deb
	@scripts/install-packages package-test
	TEST_JOBS=3 $(RUN_TESTS) tests/packages

build/peers/ready: bench/requirements.txt
	@echo "Installing into build/peers:" $$(grep -v '^#' $<)
	@python3 -m venv build/peers
	@build/peers/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

bench: test-build build/peers/ready
	@scripts/install-packages bench
	$(VENV)/bin/python bench/bench.py build/test

lint: test-build
	@scripts/install-packages lint
	scripts/lint

format:
	git ls-files '*.c' '*.h' '*.cpp' '*.hpp' | xargs clang-format -i
	$(VENV)/bin/ruff format .

clean:
	rm -rf build
