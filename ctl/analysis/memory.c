// SPDX-License-Identifier: GPL-2.0-only
// Keeps one entry for each address that each thread touched from each instruction.
#include "analysis/memory.h"

struct memory *memory_new(struct symbols *symbols, const struct filter *filter)
{
	struct memory *memory = allocate(1, sizeof(*memory));

	memory->symbols = symbols;
	memory->filter = filter && filter->objects.count ? filter : NULL;
	return memory;
}

void memory_free(struct memory *memory)
{
	if (!memory)
		return;
	vec_free(&memory->sites);
	vec_free(&memory->actors);
	vec_free(&memory->touches);
	vec_free(&memory->site_at);
	table_free(&memory->actor_index);
	table_free(&memory->touch_index);
	free(memory);
}

// A binary's variables lie above its text, in mappings that may have no name or no record.
static struct mapping text_below(const struct profile *profile, const struct sample *sample)
{
	const struct space *space = sample->task->process->space;
	size_t i =
		space ? vec_search(&space->mappings, mapping, mapping->start > sample->address) : 0;

	while (i-- && (int64_t)sample->address > 0) {
		const struct mapping *mapping = &space->mappings.at[i];

		if (mapping->executable &&
		    profile->tasks.objects.all.at[mapping->object].kind == OBJECT_FILE)
			return *mapping;
	}
	return (struct mapping){ .object = OBJECT_UNMAPPED };
}

static uint32_t actor_of(struct memory *memory, const struct sample *sample, uint32_t location)
{
	bool kernel = (int64_t)sample->address < 0;
	struct actor *actor = table_element(
		&memory->actor_index, &memory->actors, (uint64_t)location << 1 | kernel,
		sample->tid, (struct actor){ location, kernel ? 0 : sample->pid, sample->tid });

	actor->thread = sample->task->name;
	return actor - memory->actors.at;
}

static struct touch *touch_of(struct memory *memory, const struct sample *sample, uint32_t location,
			      bool contended)
{
	uint32_t actor = actor_of(memory, sample, location);
	uint32_t index = table_find(&memory->touch_index, sample->address, actor);
	struct mapping text;

	if (index != TABLE_NONE)
		return &memory->touches.at[index];
	if (memory->touches.count >= (size_t)MAX_TOUCHES << contended)
		return NULL;
	text = text_below(memory->symbols->profile, sample);
	table_set(&memory->touch_index, sample->address, actor, memory->touches.count);
	vec_push(&memory->touches,
		 (struct touch){ sample->address, sample->address + text.bias, sample->time,
				 .actor = actor, .object = text.object, .cpu = sample->cpu });
	return &memory->touches.at[memory->touches.count - 1];
}

static void add_touch(struct memory *memory, const struct sample *sample, uint32_t location)
{
	enum level level = level_of(sample->data_source);
	bool missed = level != LEVEL_L1 && level != LEVEL_UNKNOWN;
	struct touch *touch = touch_of(memory, sample, location, level == LEVEL_OTHER_CORE);

	memory->contended += level == LEVEL_OTHER_CORE;
	if (!touch) {
		memory->dropped++;
		return;
	}
	touch->last_time = sample->time;
	touch->loads += sample_is_load(sample);
	touch->stores += sample_is_store(sample);
	touch->misses += missed;
	touch->late += level == LEVEL_IN_FLIGHT;
	touch->contended += level == LEVEL_OTHER_CORE;
	touch->locked |= sample->data_source >> PERF_MEM_LOCK_SHIFT & PERF_MEM_LOCK_LOCKED;
	if (touch->cpu != sample->cpu)
		touch->cpu = -1;
	if (sample_is_load(sample))
		touch->wait += load_wait(sample);
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	return b ? common_divisor(b, a % b) : a;
}

static void add_late(struct load_site *site, const struct sample *sample)
{
	uint64_t address = sample->address, last = site->late_address ?: address;
	uint64_t distance = address > last ? address - last : last - address;

	site->late_wait += load_wait(sample);
	site->late_address = address;
	if (address)
		site->stride = common_divisor(distance, site->stride);
}

static void add_load(struct memory *memory, const struct sample *sample, uint32_t location)
{
	uint32_t *index = vec_grow_to(&memory->site_at, location);
	enum level level = level_of(sample->data_source);
	struct load_site *site;

	if (!*index) {
		vec_push(&memory->sites, (struct load_site){ location });
		*index = memory->sites.count;
	}
	site = &memory->sites.at[*index - 1];
	load_add(&site->tally, memory->symbols->profile->source, sample);
	if (level == LEVEL_IN_FLIGHT)
		add_late(site, sample);
	else if (level == LEVEL_L2 || level == LEVEL_BEYOND_L1)
		site->near_wait += load_wait(sample);
	memory->loads++;
}

void memory_add(struct memory *memory, const struct sample *sample)
{
	struct profile *profile = memory->symbols->profile;
	uint32_t location;

	if (!sample_is_load(sample) && !sample_is_store(sample))
		return;
	location = profile_locate_ip(profile, sample);
	if (memory->filter &&
	    !filter_admits_object(memory->filter, profile_object(profile, location)))
		return;
	if (sample_is_load(sample))
		add_load(memory, sample, location);
	else
		memory->stores++;
	if (sample->address)
		add_touch(memory, sample, location);
}
