# SPDX-License-Identifier: MIT
# The entry points. meson does the building; tools/ does the set-up.

BUILD ?= build
MESON_FLAGS ?= $(if $(CI),-Dwerror=true)
export AGXKIT_BUILD := $(abspath $(BUILD))

# The distribution's own Python, which has the packaged modules.
PYTEST := /usr/bin/python3 -B -m pytest

.PHONY: conformance all setup test-setup test lint format clean vm test-kasan

all: setup
	@test -e $(BUILD)/build.ninja || meson setup $(MESON_FLAGS) $(BUILD)
	@ninja -C $(BUILD)

setup:
	@tools/setup build
	@tools/uapi-headers $(BUILD)/uapi

test-setup: setup
	@tools/setup test
	@tools/test-root >/dev/null

test: test-setup lint
	@$(PYTEST) -n auto

lint: all
	@tools/setup test
	@tools/lint

# Stock Mesa on the model against llvmpipe. SEED=N takes another sample of the whole profiles.
conformance: test-setup all
	@/usr/bin/python3 -B tools/conformance.py --suites $(if $(SEED),--seed $(SEED))

vm: test-setup all
	@tools/vm/run

# The guest's tests and 100,000 random ioctls, on a kernel with KASAN, lockdep and kmemleak.
test-kasan: test-setup all
	@AGXKIT_RANDOM_IOCTLS=100000 AGXKIT_VM_FLAGS=--debug $(PYTEST) tests/test_vm.py

format:
	git ls-files '*.c' '*.h' '*.cl' ':!kernel' | xargs clang-format -i

clean:
	rm -rf $(BUILD)
