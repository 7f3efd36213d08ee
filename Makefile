# `make` builds the tool, and needs neither kernel headers nor the emulator.

BUILD ?= build
CFLAGS ?= -O2 -g
PACKAGES := libmnl ncursesw libdw libelf libzstd jansson

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	-Wno-unused-parameter -Wno-missing-field-initializers -Wno-format-nonliteral
TOOL_CPPFLAGS = -D_GNU_SOURCE -Ictl -Iinclude $(CPPFLAGS)
TOOL_CFLAGS = -std=gnu11 $(WARNINGS) $(CFLAGS)
TOOL_LIBS = -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES)) -lZydis -lpfm -liberty -lm

SOURCES := $(shell find ctl -mindepth 2 -name '*.c' | sort)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*/test_*.c))

.PHONY: all unit-tests clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/pmuscope

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(TOOL_CPPFLAGS) $(TOOL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/libpmuscope.a: $(OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/pmuscope: $(BUILD)/ctl/main.o $(BUILD)/libpmuscope.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

unit-tests: $(UNIT_TESTS)

$(UNIT_TESTS): %: %.o $(BUILD)/libpmuscope.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS) -lcmocka

clean:
	rm -rf $(BUILD)

-include tests/workloads/rules.mk
-include $(OBJECTS:.o=.d) $(BUILD)/ctl/main.d $(UNIT_TESTS:=.d)
