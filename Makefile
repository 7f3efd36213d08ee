# `make` builds the tool, and needs neither kernel headers nor the emulator. `make help` has the rest.

BUILD ?= build
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
SRCDIR ?= /usr/src
UNITDIR ?= $(PREFIX)/lib/systemd/system
PACKAGES := libmnl ncursesw libdw libelf libzstd zlib jansson libprotobuf-c

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	-Wno-unused-parameter -Wno-missing-field-initializers -Wno-format-nonliteral
TOOL_CPPFLAGS = -D_GNU_SOURCE -Ictl -Iinclude -I$(GENERATED) $(CPPFLAGS)
TOOL_CFLAGS = -std=gnu11 $(WARNINGS) $(WERROR) $(CFLAGS)
TOOL_LIBS = -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES)) -lZydis -lpfm -liberty -lm

GENERATED := $(BUILD)/generated
SOURCES := $(shell find ctl -mindepth 2 -name '*.c' | sort) $(GENERATED)/pprof.pb-c.c
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

# Test programs link a second copy of the tool's code, built with sanitizers.
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZED := $(BUILD)/sanitized
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*/test_*.c tests/unit/*/probe.c))

JOBS ?= $(shell nproc)
PYTEST := /usr/bin/python3 -B -m pytest -q -n 2 --dist loadgroup
MAKEFLAGS += --no-print-directory

.PHONY: bench all help run demo install uninstall deb test test-install lint unit-tests clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/pmuscope ## Build the tool as build/pmuscope

help: ## Show this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 14

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(TOOL_CPPFLAGS) $(TOOL_CFLAGS) -MMD -MP -c -o $@ $<

$(SANITIZED)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(TOOL_CPPFLAGS) $(TOOL_CFLAGS) -Werror $(SANITIZE) -MMD -MP -c -o $@ $<

$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: ctl/export/%.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(BUILD)/libpmuscope.a: $(OBJECTS)
$(SANITIZED)/libpmuscope.a: $(SOURCES:%.c=$(SANITIZED)/%.o)
$(BUILD)/libpmuscope.a $(SANITIZED)/libpmuscope.a:
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/pmuscope: $(BUILD)/ctl/main.o $(BUILD)/libpmuscope.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

run: ## Install what is missing, build, and open `top`: here if possible, else emulated
	@scripts/run

demo: ## Open `top` on the emulated machine
	@scripts/run --emulate

INSTALLER := PREFIX="$(PREFIX)" DESTDIR="$(DESTDIR)" SRCDIR="$(SRCDIR)" UNITDIR="$(UNITDIR)" \
	scripts/install

install: ## Install the tool under PREFIX and the module through DKMS
	@[ -n "$(DESTDIR)" ] || scripts/install-packages ctl/packages.txt
	@$(MAKE) -s $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS)) all
	@$(INSTALLER) add $(BUILD)/pmuscope

uninstall: ## Remove both. With DESTDIR, install and uninstall touch files only
	@$(INSTALLER) remove

deb: ## Build the packages pmuscope and pmuscope-dkms in build/
	@scripts/install-packages ctl/packages.txt debian/packages.txt
	@scripts/build-packages $(BUILD)

unit-tests: $(UNIT_TESTS)

$(SANITIZED)/tests/%.o: TOOL_CPPFLAGS += -Itests/unit
$(UNIT_TESTS): $(BUILD)/%: $(SANITIZED)/%.o $(SANITIZED)/libpmuscope.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS) -lcmocka

test: ## Install what is missing, then lint and run every test (or TESTS="tests/cli -k name")
	@scripts/install-packages ctl/packages.txt debian/packages.txt tests/packages.txt \
		tests/vm/packages.txt
	@$(MAKE) -s -j$(JOBS) WERROR=-Werror all unit-tests
	@tests/vm/prepare
	@$(PYTEST) $(TESTS)

test-install: ## As root: install, upgrade and remove in a clean Debian root, and boot into it
	@scripts/install-packages ctl/packages.txt debian/packages.txt tests/install/packages.txt \
		tests/vm/packages.txt
	@/usr/bin/python3 -B -m pytest -q tests/install $(TESTS)

bench: ## Compare costs with perf's, and the loop model with this machine's CPU
	@scripts/install-packages ctl/packages.txt tests/packages.txt tests/vm/packages.txt
	@$(MAKE) -s -j$(JOBS) all workloads
	@/usr/bin/python3 -B tests/bench/capture.py
	@/usr/bin/python3 -B tests/bench/analysis.py
	@/usr/bin/python3 -B tests/bench/live.py
	@/usr/bin/python3 -B tests/bench/branches.py
	@/usr/bin/python3 -B tests/bench/advice.py
	@/usr/bin/python3 -B tests/bench/loops.py

lint: ## Run the linters on everything (or FILES="ctl/main.c scripts/lint")
	@scripts/lint $(FILES)

clean: ## Remove build/
	rm -rf $(BUILD)

include $(wildcard tests/*/rules.mk)

# What the compiler's lists of dependencies cannot know, for each build of the tool's code.
BUILDS := $(BUILD) $(SANITIZED) $(FUZZED)
$(BUILDS:=/ctl/export/pprof.o): $(GENERATED)/pprof.pb-c.h
$(BUILDS:=/ctl/export/svg.o): ctl/export/svg.css ctl/export/svg.js

-include $(OBJECTS:.o=.d) $(BUILD)/ctl/main.d
-include $(SOURCES:%.c=$(SANITIZED)/%.d) $(wildcard $(SANITIZED)/tests/*/*.d $(SANITIZED)/tests/*/*/*.d)
