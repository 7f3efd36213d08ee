# The program that makes up recordings for the screen tests.

$(BUILD)/tests/tui/make_recording: %: %.o $(BUILD)/libpmuscope.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

-include $(BUILD)/tests/tui/make_recording.d
