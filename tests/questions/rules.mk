# SPDX-License-Identifier: GPL-2.0-only
# The programs of docs/questions.md, as their askers would build them: build/questions/NAME is
# optimised, and build/questions/NAME-O0 is not.

QUESTION_FLAGS := -D_GNU_SOURCE -g -Wall -Werror -pthread
QUESTIONS := $(patsubst tests/%,$(BUILD)/%,\
	$(basename $(wildcard tests/questions/*.c tests/questions/*.cpp)))

.PHONY: questions
questions: $(QUESTIONS) $(QUESTIONS:=-O0)

define question_rule
$$(BUILD)/questions/%$1: tests/questions/%.$2 tests/workloads/workload.h
	@mkdir -p $$(@D)
	$3 $$(QUESTION_FLAGS) -o $$@ $$<
endef

$(eval $(call question_rule,,c,$(CC) -O2))
$(eval $(call question_rule,-O0,c,$(CC) -O0))
$(eval $(call question_rule,,cpp,$(CXX) -O2))
$(eval $(call question_rule,-O0,cpp,$(CXX) -O0))
