# Slow loops and their cures, in one program. Vectors would hide what the cures change.

PAIR_SOURCES := $(wildcard tests/pairs/*.c)

$(BUILD)/pairs: $(PAIR_SOURCES) tests/pairs/pairs.h tests/workloads/workload.h
	@mkdir -p $(@D)
	$(CC) -O2 -g -fno-tree-vectorize -D_GNU_SOURCE -Wall -Werror -o $@ $(PAIR_SOURCES)
