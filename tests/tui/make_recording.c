// SPDX-License-Identifier: GPL-2.0-only
// Writes a made-up recording of `top`, so that its screens can be tested where there is no PMU.
// Usage: make_recording FILE CPUS INTERVALS [hybrid] [estimates] [trouble] [branches] [crowd]
//
// CPU n runs kinds[n % 5]. The samples point into this program's own functions. With `crowd`,
// every CPU takes 4,000 samples a second all over its code, in turns as a capture's rings give
// them.
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pmuscope/ring.h>
#include <stdio.h>
#include <unistd.h>

#include "driver/listeners.h"
#include "perfdata/note.h"
#include "report/frame_json.h"

#define PID 4000
#define SAMPLES 100 // for each busy CPU in each interval
#define CROWD_TURNS 8
#define CROWD_TURN 500
#define BRANCHES 8 // in a sample

// Each function is `call *%rax; ret`.
#define FUNCTION(label, name)                                                                   \
	extern const char(label)[] __asm__(".L" #label) __attribute__((visibility("hidden")));  \
	__asm__(".text\n.type \"" name "\", @function\n\"" name "\":\n.byte 0xff, 0xd0, 0xc3\n" \
		".size \"" name "\", 3\n.set .L" #label ", \"" name "\"")

FUNCTION(at_dispatch, "dispatch");
FUNCTION(at_walk, "walk_list");
FUNCTION(at_multiply, "_ZN6Matrix8multiplyERKS_");
FUNCTION(at_helper, "helper");
FUNCTION(at_circle, "_ZNK6Circle4areaEv");
FUNCTION(at_square, "_ZNK6Square4areaEv");
// NOLINTNEXTLINE(misc-misleading-bidirectional): that is what is tested
FUNCTION(at_hostile, "evil\033]2;owned\a\033[2J\xc2\x9b\xe2\x80\xae漢字%s%n");

// clang-format off
static const struct kind {
	const char *thread, *function;
	struct verdict verdict;
	double load, ipc, shares[4];
} kinds[] = {
	{ "server", at_dispatch,
	  { BOTTLENECK_BAD_SPECULATION, "mispredicted branches", "Find the branches that miss." },
	  0.9, 0.8, { 0.25, 0.5, 0.125, 0.125 } },
	{ "walker", at_walk, { BOTTLENECK_BACKEND, "waiting for memory", "Shrink the data." },
	  1, 0.1, { 0.0625, 0, 0.0625, 0.875 } },
	{ "solver", at_multiply, { BOTTLENECK_RETIRING, "retiring", "Do less work." },
	  0.7, 3.2, { 0.75, 0, 0.125, 0.125 } },
	{ NULL, NULL, { BOTTLENECK_IDLE, "idle", "Nothing runs here." } },
	{ "\033]2;owned\a\n\xff", at_hostile, { BOTTLENECK_FRONTEND, "fetching code", "\033]2;owned\a" },
	  0.4, 1.1, { 0.25, 0.125, 0.5, 0.125 } },
};
// clang-format on

static bool hybrid, estimates, trouble, branches, crowd;
static struct perfdata_writer *writer;
static struct error error;
static uint64_t now = 1;

static void check(bool failed)
{
	if (failed) {
		fprintf(stderr, "make_recording: %s\n", error.text);
		exit(EXIT_FAILURE);
	}
}

// Any record but a sample ends with the same identity.
static void emit(uint32_t type, const void *body, size_t size, int cpu)
{
	uint64_t identity[] = { (uint64_t)(PID + cpu) << 32 | PID, now++, cpu, 1 };
	size_t tail = type == PERF_RECORD_SAMPLE ? 0 : sizeof(identity);
	struct perf_event_header header = { type, PERF_RECORD_MISC_USER,
					    sizeof(header) + size + tail };
	uint64_t record[1024];

	memcpy(mempcpy(mempcpy(record, &header, sizeof(header)), body, size), identity, tail);
	check(perfdata_write_run(writer, &(struct record_run){ record, header.size }, &error));
}

static int emit_mapping(struct dl_phdr_info *program, size_t size, void *unused)
{
	struct {
		uint32_t pid, tid;
		uint64_t address, length, offset;
		char path[PATH_MAX];
	} body = { PID, PID };

	check(readlink("/proc/self/exe", body.path, sizeof(body.path) - 1) < 0);
	for (const Elf64_Phdr *at = program->dlpi_phdr;
	     at < program->dlpi_phdr + program->dlpi_phnum; at++) {
		body.address = program->dlpi_addr + at->p_vaddr;
		body.length = at->p_memsz;
		body.offset = at->p_offset;
		if (at->p_type == PT_LOAD && at->p_flags & PF_X)
			emit(PERF_RECORD_MMAP, &body, sizeof(body), 0);
	}
	return 1;
}

static void emit_name(int cpu, const char *name)
{
	struct {
		uint32_t pid, tid;
		char name[16];
	} body = { PID, PID + cpu };

	snprintf(body.name, sizeof(body.name), "%s", name);
	emit(PERF_RECORD_COMM, &body, sizeof(body), cpu);
}

// A fifth of the time goes to helper(), and a fifth to the main function's `ret`. dispatch() calls
// Circle three times in four, and misses whenever it calls Square.
static void emit_sample(int cpu, const struct kind *kind, int number)
{
	struct {
		uint64_t id, ip;
		uint32_t pid, tid;
		uint64_t time, cpu, period, count;
		struct perf_branch_entry entries[BRANCHES];
	} body = { 1,
		   (uintptr_t)(number % 5 ? kind->function + (number % 5 == 1 ? 2 : 0) : at_helper),
		   PID,
		   PID + cpu,
		   now++,
		   cpu,
		   1000,
		   BRANCHES };

	for (int i = 0; i < BRANCHES; i++) {
		bool square = (i + number) % 4 == 0;

		body.entries[i] =
			(struct perf_branch_entry){ (uintptr_t)at_dispatch,
						    (uintptr_t)(square ? at_square : at_circle),
						    .mispred = square, .predicted = !square };
	}
	emit(PERF_RECORD_SAMPLE, &body, branches ? sizeof(body) : offsetof(typeof(body), count),
	     cpu);
}

// Half of the samples fall in a sixteenth of the code.
static void emit_crowd(int cpus)
{
	extern const char code[] __asm__("_start"), code_end[] __asm__("etext");
	static const struct perf_event_header round = { RECORD_FINISHED_ROUND, 0, sizeof(round) };
	static struct sample_head samples[CROWD_TURN];
	static uint64_t seed = 1;

	for (int cpu = 0; cpu < cpus; cpu++) {
		for (int i = 0; i < CROWD_TURN; i++) {
			uint64_t size = ((uintptr_t)code_end - (uintptr_t)code) / (i % 2 ? 4 : 64);

			seed = seed * 6364136223846793005 + 1;
			samples[i] = (struct sample_head){
				{ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof(*samples) },
				.id = 1,
				.ip = (uintptr_t)code + 4 * ((seed >> 33) % size),
				.pid = PID,
				.tid = PID + cpu,
				.time = now + (uint64_t)i * 1000 + (seed >> 20) % 1000,
				.cpu = cpu,
				.period = 1000,
			};
		}
		check(perfdata_write_run(writer, &(struct record_run){ samples, sizeof(samples) },
					 &error));
	}
	check(perfdata_write_run(writer, &(struct record_run){ &round, sizeof(round) }, &error));
	now += CROWD_TURN * UINT64_C(1000);
}

static void fill(struct reading *reading, const struct kind *kind, int interval, bool efficient)
{
	struct metrics *metrics = &reading->metrics;
	struct value *value = metrics->value;

	*metrics = (struct metrics){ .verdict = kind->verdict, .coverage = 0.25 };
	for (int i = 0; i < METRICS; i++)
		value[i].unavailable = "this CPU has no such counter";
	snprintf(reading->core_type, sizeof(reading->core_type),
		 !hybrid     ? ""
		 : efficient ? "E"
			     : "P");
	value[METRIC_LOAD] = (struct value){ kind->load * (1 - 0.1 * (interval * interval % 7)) };
	if (!kind->thread)
		return;
	metrics->verdict.estimated = estimates;
	value[METRIC_FREQUENCY] = (struct value){ 3.5e9 };
	value[METRIC_IPC] = (struct value){ kind->ipc };
	value[METRIC_BRANCH_MISS_RATE] = (struct value){ kind->shares[1] / 4 };
	value[METRIC_CACHE_MISS_RATE] = (struct value){ kind->shares[3] };
	for (int i = 0; i < 4; i++) {
		value[(estimates ? METRIC_RETIRING_ESTIMATE : METRIC_RETIRING) + i] =
			(struct value){ kind->shares[i] };
		if (estimates || efficient)
			continue;
		value[METRIC_HEAVY_OPERATIONS + 2 * i] = (struct value){ kind->shares[i] * 0.8 };
		value[METRIC_LIGHT_OPERATIONS + 2 * i] = (struct value){ kind->shares[i] * 0.2 };
	}
}

static void emit_frame(struct frame *frame, const struct source *source, int cpus, int interval)
{
	struct reading *socket = frame_reading(&frame->domains, 0, -1, "socket 0");
	char *line;

	for (int i = 0; i <= hybrid; i++)
		fill(frame_reading(&frame->totals, i, -1, "all"), &kinds[1], interval, i);
	for (int cpu = 0; cpu < cpus; cpu++)
		fill(frame_reading(&frame->cpus, cpu, cpu, NULL), &kinds[cpu % ARRAY_SIZE(kinds)],
		     interval, hybrid && cpu >= cpus / 2);
	fill(socket, &kinds[0], interval, false);
	socket->metrics.value[METRIC_MEMORY_BANDWIDTH_DERIVED] =
		(struct value){ 12e9 + 1e9 * interval };
	socket->metrics.value[METRIC_PACKAGE_POWER] = (struct value){ 65 };
	frame->time = interval + 1;
	frame->health = (struct frame_health){ 4000, 0.002, trouble ? 1234 : 0, trouble ? 5 : 0 };
	line = frame_to_line(frame);
	check(note_write(writer, source, line, &error));
	free(line);
}

int main(int argc, char **argv)
{
	static struct frame frame = { .length = 1,
				      .machine = "Made-up CPU",
				      .scope = "all processes" };
	static struct source_event event = {
		.attr = { .size = sizeof(event.attr), .sample_period = 1000, .sample_id_all = 1 },
		.name = "cycles",
	};
	static struct source source;
	int cpus, intervals;

	if (argc < 4)
		return EXIT_FAILURE;
	cpus = (int)strtol(argv[2], NULL, 10);
	intervals = (int)strtol(argv[3], NULL, 10);
	for (int i = 4; i < argc; i++) {
		hybrid |= !strcmp(argv[i], "hybrid");
		estimates |= !strcmp(argv[i], "estimates");
		trouble |= !strcmp(argv[i], "trouble");
		branches |= !strcmp(argv[i], "branches");
		crowd |= !strcmp(argv[i], "crowd");
	}
	event.attr.branch_sample_type =
		branches ? PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER : 0;
	event.attr.sample_type = pmuscope_sample_type(0, event.attr.branch_sample_type);
	vec_push(&event.ids, 1);
	vec_push(&source.events, event);
	writer = perfdata_write_start(open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0600), &source,
				      &error);
	check(!writer);

	dl_iterate_phdr(emit_mapping, NULL);
	for (int interval = 0; interval < intervals; interval++) {
		for (int cpu = 0; cpu < cpus; cpu++) {
			const struct kind *kind = &kinds[cpu % ARRAY_SIZE(kinds)];

			if (kind->thread && !interval)
				emit_name(cpu, kind->thread);
			for (int i = 0; kind->thread && !crowd && i < SAMPLES; i++)
				emit_sample(cpu, kind, i);
		}
		for (int turn = 0; crowd && turn < CROWD_TURNS; turn++)
			emit_crowd(cpus);
		emit_frame(&frame, &source, cpus, interval);
	}
	check(perfdata_write_finish(writer, &error));
	return 0;
}
