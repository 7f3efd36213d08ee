# SPDX-License-Identifier: GPL-2.0-only
# Programs that drive the module's ABI from inside the emulated machine, as build/probes/NAME.

PROBES := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/probes/*.c))

$(BUILD)/tests/probes/%.o: TOOL_CPPFLAGS += -Itests/unit
$(PROBES): $(BUILD)/probes/%: $(BUILD)/tests/probes/%.o $(BUILD)/libpmuscope.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS) -lcmocka

-include $(wildcard $(BUILD)/tests/probes/*.d)
