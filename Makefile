# Short names for the usual jobs. CMake does the building.
BUILD ?= build
PEERS ?= build-peers
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
ARGS ?=

.PHONY: all demo test bench verify docs fits clean configure
MAKEFLAGS += --no-print-directory
BUILD_TARGET = cmake --build $(BUILD) -j $(JOBS) --target

all: configure
	$(BUILD_TARGET) lanewise

configure:
	@tools/need build
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS) >/dev/null

demo:
	@$(MAKE) configure CMAKE_FLAGS="-DBUILD_TESTING=OFF $(CMAKE_FLAGS)"
	$(BUILD_TARGET) demo >/dev/null
	$(BUILD)/examples/demo

test:
	@tools/need test
	@$(MAKE) configure CMAKE_FLAGS="-DBUILD_TESTING=ON $(CMAKE_FLAGS)"
	$(BUILD_TARGET) all >/dev/null
	cd $(BUILD) && ctest -j $(JOBS) --output-on-failure $(ARGS)

# ARGS may name functions, and a dtype: make verify ARGS="-t f32 sin"
verify:
	@tools/need test
	@$(MAKE) configure CMAKE_FLAGS="-DBUILD_TESTING=ON $(CMAKE_FLAGS)"
	$(BUILD_TARGET) verify >/dev/null
	$(BUILD)/tests/verify $(ARGS)

# ARGS may name sections, and --publish rewrites docs/performance.md: make bench ARGS="avx512 calls"
bench: configure
	@tools/need python
	$(BUILD_TARGET) timed_loops >/dev/null
	bench/fetch_peers.sh $(abspath $(PEERS))
	LANEWISE_BUILD=$(BUILD) $(PEERS)/bin/python bench/run.py $(ARGS)

docs: configure
	cp $(BUILD)/generated/operators.md docs/
	tools/tabulate_errors.py

fits:
	@tools/need fits
	cd src/math/fit && for name in $(or $(ARGS),$(basename $(notdir $(wildcard src/math/fit/*.h)))); do \
	    if [ -e $$name.sollya ]; then sollya $$name.sollya </dev/null; else /usr/bin/python3 piecewise.py $$name; fi >$$name.h \
	    && clang-format -i $$name.h || exit 1; done

clean:
	rm -rf $(BUILD)
