# SPDX-License-Identifier: MIT
# The entry points. meson does the building; tools/ does the set-up.

BUILD ?= build
PREFIX ?= /usr/local
MESON_FLAGS ?= $(if $(CI),-Dwerror=true)
export AGXKIT_BUILD := $(abspath $(BUILD))

# The distribution's own Python, which has the packaged modules.
PYTEST := /usr/bin/python3 -B -m pytest

.PHONY: conformance all setup jit-setup test-setup test lint shader-stats format clean vm test-kasan
.PHONY: test-hw mutants model-mutants test-captures arm64 test-arm64 test-arm64-vm
.PHONY: configure install deb rpm test-fresh test-asan test-tsan fuzz
.PHONY: demo demo-setup test-chips test-scripts bench bench-tessellator estimates

all: configure jit-setup
	@ninja -C $(BUILD)

configure: setup
	@test -e $(BUILD)/build.ninja || meson setup $(MESON_FLAGS) $(BUILD)
	@test ! -e $(BUILD)/quick || \
		{ tools/as-builder meson configure -Dquick=false $(BUILD) && rm $(BUILD)/quick; }

# In a new folder this is a quick build, which any other target replaces by the full one.
demo: demo-setup
	@test -e $(BUILD)/build.ninja || { meson setup -Dquick=true $(MESON_FLAGS) $(BUILD) && touch $(BUILD)/quick; }
	@ninja -C $(BUILD) demo
	@$(BUILD)/agxkit run examples/terrain.shader_test --png $(BUILD)/demo.png
	@echo "wrote $(BUILD)/demo.png"

install: configure jit-setup
	@packaging/install '$(PREFIX)' '$(DESTDIR)'

deb rpm:
	@packaging/build $@

setup: demo-setup
	@tools/setup build-$$(uname -m)

demo-setup:
	@tools/setup build
	@tools/uapi-headers $(BUILD)/uapi
	@tools/node-modules build

# The demo does without the compiler of shaders, whose headers are a large download.
jit-setup:
	@tools/setup jit

test-setup: setup jit-setup
	@tools/setup test test-$$(uname -m)
	@tools/test-root >/dev/null

test: test-setup lint
	@$(PYTEST) -n auto

lint: all
	@tools/setup test
	@tools/lint

# Stock Mesa on the model against llvmpipe. SEED=N takes another sample of the whole profiles.
conformance: test-setup all
	@/usr/bin/python3 -B tools/conformance.py --suites $(if $(SEED),--seed $(SEED))

# The IGT suite on a real device. What can fault or hang skips, unless AGXKIT_DANGEROUS=1.
test-hw: all
	@igt-tests/run

# Puts bugs into the shim and into vagx, one at a time, and expects the IGT suite to catch each.
mutants: test-setup all
	@/usr/bin/python3 -B igt-tests/mutants/run.py

# Changes one field at a time in captures of stock Mesa, and expects the model to notice.
model-mutants: all
	@/usr/bin/python3 -B tools/model_mutants.py

# The demo, `make install` and the .deb packages, in new Debian 12 and 13 roots. Needs root or sudo.
test-fresh:
	@tools/setup test
	@tests/fresh/run

# The tests under AddressSanitizer and UBSan, and those with threads under ThreadSanitizer.
test-asan: test-setup
	@tools/sanitize address

test-tsan: test-setup
	@tools/sanitize thread

# Records, replays and decodes all that tests/capture/test_capture.py takes a sample of.
test-captures: test-setup all
	@$(PYTEST) -n auto --sweep tests/capture/test_capture.py

# Ten minutes of libFuzzer on each target, or on those in ONLY. See docs/fuzzing.md.
fuzz: test-setup all
	@/usr/bin/python3 -B tools/fuzz.py $(ONLY)

vm: test-setup all
	@tools/vm/run

# The guest's tests and 100,000 random ioctls, on a kernel with KASAN, lockdep and kmemleak.
test-kasan: test-setup all
	@$(PYTEST) --kasan tests/test_vm.py

# Cross-builds everything but vagx, which each guest builds, into $(BUILD)-arm64.
arm64 test-arm64 test-arm64-vm: AGXKIT_BUILD := $(abspath $(BUILD))-arm64
arm64:
	@tools/setup build cross
	@tools/arm64/build $(MESON_FLAGS)

# The unit tests and the demo, under qemu-user.
test-arm64: arm64
	@tools/setup test
	@tools/arm64/run $(PYTEST) -n auto tests/test_unit.py
	@tools/arm64/run $(AGXKIT_BUILD)/agxkit run examples/terrain.shader_test --timeout 0 \
		--png $(AGXKIT_BUILD)/demo.png

# The guest's tests, with the IGT suite, on Debian's arm64 kernel with 16 KiB pages.
test-arm64-vm: arm64
	@tools/setup test test-aarch64
	@$(PYTEST) tests/test_vm.py

# As each chip: the piglit slice, the examples and the IGT suite. Then the suite on vagx as a G14C.
test-chips: test-setup all
	@$(PYTEST) -n auto -rP --sweep tests/sim/test_chips.py
	@tools/vm/run bash tests/guest/igt.sh G14C

# piglit's tessellation and geometry scripts, all of them, and 1,000 random pipelines, on our stack.
test-scripts: test-setup all
	@$(PYTEST) -n auto -rP --sweep tests/script/test_piglit_scripts.py tests/test_pipelines.py

# ONLY names benchmarks, and words of their workloads' names. See docs/performance.md.
bench-tessellator: ONLY := tessellator
bench bench-tessellator: test-setup all
	@tools/test-root apps bench >/dev/null
	@PYTHONPATH=tools /usr/bin/python3 -B tools/bench/main.py --json $(BUILD)/bench.json \
		$(if $(ROUNDS),--rounds $(ROUNDS)) $(if $(BRIEF),--brief) $(ONLY)

# The cost model's errors on published timings: those held out, or with SET=fitted the others.
estimates: test-setup all
	@PYTHONPATH=tools /usr/bin/python3 -B tools/estimates/validate.py $(SET)

# Instruction and register counts against another build's (BASE=path/to/agxkit), or stock Mesa's.
shader-stats: test-setup all
	@/usr/bin/python3 -B tools/shader_stats.py $(if $(BASE),--base $(BASE))

format:
	git ls-files '*.c' '*.h' '*.cl' ':!kernel' ':!userspace/shared' | xargs clang-format -i
	tools/node-modules lint
	cd userspace/view/page && node_modules/.bin/prettier --log-level warn --write .

clean:
	rm -rf $(BUILD)
