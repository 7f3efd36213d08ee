# SPDX-License-Identifier: GPL-2.0-only
# Each fuzz_NAME.c is built twice: with clang and libFuzzer to search, and with replay.c for tests.

FUZZ_TARGETS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 600
FUZZED := $(BUILD)/fuzzed
FUZZ_FLAGS := -std=gnu11 -g $(SANITIZE) -fsanitize=float-cast-overflow

.PHONY: fuzz
fuzz: ## Fuzz each parser (or FUZZ_TARGETS=perfdata) for FUZZ_SECONDS
	@scripts/install-packages ctl/packages.txt tests/fuzz/packages.txt
	@cd tests && /usr/bin/python3 -B -m fuzz.seeds $(abspath $(FUZZED))/inputs
	@$(MAKE) -s -j$(JOBS) $(FUZZ_TARGETS:%=fuzz-%)

# What it finds lands among the tests' inputs, and fails them until it is fixed.
fuzz-%: $(FUZZED)/search/%
	@mkdir -p tests/fuzz/findings
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=30 -rss_limit_mb=2048 -verbosity=0 \
		-entropic_scale_per_exec_time=1 -print_funcs=0 -print_final_stats=1 \
		-artifact_prefix=tests/fuzz/findings/$*- $(FUZZED)/inputs/$*

$(FUZZED)/%.o: %.c
	@mkdir -p $(@D)
	clang $(TOOL_CPPFLAGS) -Itests/unit $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(FUZZED)/libpmuscope.a: $(SOURCES:%.c=$(FUZZED)/%.o)
	@rm -f $@
	@$(AR) rcs $@ $^

$(FUZZED)/search/perfdata $(BUILD)/replay/perfdata: \
	LDFLAGS += -Wl,--wrap=file_open_regular,--wrap=file_read

$(FUZZED)/search/events $(BUILD)/replay/events: LDFLAGS += -Wl,--wrap=catalog_refuse

$(FUZZED)/search/%: $(FUZZED)/tests/fuzz/fuzz_%.o $(FUZZED)/libpmuscope.a
	@mkdir -p $(@D)
	clang $(FUZZ_FLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

$(BUILD)/replay/%: $(SANITIZED)/tests/fuzz/fuzz_%.o $(SANITIZED)/tests/fuzz/replay.o \
		$(SANITIZED)/libpmuscope.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

-include $(wildcard $(FUZZED)/*/*/*.d $(FUZZED)/*/*/*/*.d)
