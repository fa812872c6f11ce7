# Short names for the usual jobs. CMake does the building.
BUILD ?= build
PEERS ?= build-peers
CLIENTS ?= build-clients
VENV ?= build-python
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
ARGS ?=

.PHONY: all demo test bench clients verify verify-derivatives fuzz gpu docs fits clean configure
MAKEFLAGS += --no-print-directory
BUILD_TARGET = cmake --build $(BUILD) -j $(JOBS) --target
# $(call configure_for,PYTHON) also builds the Python package, into $(BUILD)/python. CMake is
# made to forget the last Python, whose headers it would keep.
configure_for = $(MAKE) configure CMAKE_FLAGS="-DBUILD_TESTING=ON -U '_Python_*' -DLANEWISE_PYTHON=$(1) $(CMAKE_FLAGS)"
export PYTHONPATH := $(abspath $(BUILD))/python

all: configure
	$(BUILD_TARGET) lanewise

configure:
	@tools/need build
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS) >/dev/null

demo:
	@$(MAKE) configure CMAKE_FLAGS="-DBUILD_TESTING=OFF $(CMAKE_FLAGS)"
	$(BUILD_TARGET) demo >/dev/null
	$(BUILD)/examples/demo

# The Python tests' packages. PyTorch makes them some gigabytes.
$(VENV)/complete: pyproject.toml
	@tools/need python
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install -q --disable-pip-version-check 'pip>=25.1'
	$(VENV)/bin/pip install -q --no-compile --group test
	@touch $@

# ARGS go to ctest: make test ARGS="-L cuda"
test: $(VENV)/complete
	@tools/need test
	@$(call configure_for,$(abspath $(VENV))/bin/python)
	$(BUILD_TARGET) all >/dev/null
	cd $(BUILD) && ctest -j $(JOBS) --output-on-failure $(ARGS)

# ARGS may name functions, and a dtype: make verify ARGS="-t f32 sin"
verify:
	@tools/need test
	@$(MAKE) configure CMAKE_FLAGS="-DBUILD_TESTING=ON $(CMAKE_FLAGS)"
	$(BUILD_TARGET) verify huge >/dev/null
	$(BUILD)/tests/verify $(ARGS)
	$(if $(ARGS),,$(BUILD)/tests/huge)
	$(if $(ARGS),,$(MAKE) verify-derivatives)

# ARGS may name Python's functions: make verify-derivatives ARGS="tanh power"
verify-derivatives: $(VENV)/complete
	@$(call configure_for,$(abspath $(VENV))/bin/python)
	$(BUILD_TARGET) _core >/dev/null
	$(VENV)/bin/python python/tests/test_derivatives.py $(ARGS)

# Half an hour, unless ARGS say otherwise to libFuzzer. LANEWISE_CHECK=1 fuzzes the checker.
fuzz:
	@tools/need build test fuzz
	cmake -S . -B build-fuzz -DCMAKE_C_COMPILER=clang -DLANEWISE_FUZZ=ON -DLANEWISE_SANITIZE=address,undefined \
	    -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_C_FLAGS_RELWITHDEBINFO="-O1 -g1" >/dev/null
	cmake --build build-fuzz -j $(JOBS) --target fuzz >/dev/null
	mkdir -p build-fuzz/corpus
	cd build-fuzz && tests/fuzz corpus -max_total_time=1800 -max_len=2048 -len_control=0 -close_fd_mask=2 $(ARGS)

# On a machine with a GPU, and a python3 with NumPy, pytest, Hypothesis and PyTorch. It downloads nothing.
# compute-sanitizer comes last, since some hosts do not support it.
GPU_JOBS = $(shell echo $$(($(JOBS) < 12 ? $(JOBS) : 12)))
gpu:
	cmake -S . -B $(BUILD) -DBUILD_TESTING=ON -U '_Python_*' -DLANEWISE_PYTHON=$(shell command -v python3) $(CMAKE_FLAGS) >/dev/null
	$(BUILD_TARGET) agree runtime demo _core >/dev/null
	ASCEND_RT_VISIBLE_DEVICES=1 $(BUILD)/examples/demo
	$(BUILD)/tests/cuda/runtime
	seq -f %g/$(GPU_JOBS) $(GPU_JOBS) | xargs -n 1 -P 0 $(BUILD)/tests/cuda/agree thorough operations layouts draws gathers products graphs rows
	python3 -m pytest -q python/tests/test_cuda.py
	python3 bench/gpu.py
	echo memcheck racecheck | xargs -n 1 -P 2 sh -c \
	    'compute-sanitizer --tool $$0 --error-exitcode 1 $(BUILD)/tests/cuda/agree layouts draws gathers products graphs rows'

# ARGS may name sections, and --publish rewrites docs/performance.md: make bench ARGS="programs calls"
bench:
	@tools/need python
	bench/fetch_peers.sh $(abspath $(PEERS))
	@$(call configure_for,$(abspath $(PEERS))/bin/python)
	$(BUILD_TARGET) timed_loops checked_programs _core >/dev/null
	LANEWISE_BUILD=$(BUILD) $(PEERS)/bin/python bench/run.py $(ARGS)

# llama.cpp on a scratch installation. ARGS may name sections: make clients ARGS="logits --format F16"
clients: all
	@tools/need python clients
	cmake --install $(BUILD) --prefix $(abspath $(CLIENTS))/toolkit >/dev/null
	clients/install.sh $(CLIENTS)
	LD_LIBRARY_PATH=$(abspath $(CLIENTS))/toolkit/lib64 PYTHONPATH=bench $(CLIENTS)/venv/bin/python -u clients/llama.py $(ARGS)

docs: $(VENV)/complete
	@$(call configure_for,$(abspath $(VENV))/bin/python)
	$(BUILD_TARGET) _core >/dev/null
	cp $(BUILD)/generated/operators.md docs/
	$(VENV)/bin/python tools/write_stubs.py >$(BUILD)/stubs.pyi && mv $(BUILD)/stubs.pyi python/lanewise/__init__.pyi
	tools/tabulate_errors.py

fits:
	@tools/need fits
	cd src/math/fit && for name in $(or $(ARGS),$(basename $(notdir $(wildcard src/math/fit/*.h)))); do \
	    if [ -e $$name.sollya ]; then sollya $$name.sollya </dev/null; else /usr/bin/python3 -B $$(grep -l "^def $$name(" *.py) $$name; fi >$$name.h \
	    && clang-format -i $$name.h || exit 1; done

clean:
	rm -rf $(BUILD)
