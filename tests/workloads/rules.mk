# SPDX-License-Identifier: GPL-2.0-only
# Programs with known answers. Each NAME.c or NAME.cpp here becomes build/workloads/NAME.

WORKLOADS := $(patsubst tests/%,$(BUILD)/%,\
	$(basename $(wildcard tests/workloads/*.c tests/workloads/*.cpp)))
WORKLOAD_FLAGS := -D_GNU_SOURCE -O2 -g -Wall -Werror -fno-omit-frame-pointer -pthread

.PHONY: workloads
workloads: $(WORKLOADS)

$(BUILD)/workloads/%: tests/workloads/%.c tests/workloads/workload.h
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_FLAGS) -static -o $@ $<

# Position-independent and dynamically linked, as most users' programs are.
$(BUILD)/workloads/%: tests/workloads/%.cpp tests/workloads/workload.h
	@mkdir -p $(@D)
	$(CXX) $(WORKLOAD_FLAGS) -fPIE -pie -Wl,--as-needed -o $@ $<
