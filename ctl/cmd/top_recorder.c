// SPDX-License-Identifier: GPL-2.0-only
// Copies a capture's records and frames to a perf.data file.
#include "cmd/top_recorder.h"

#include <inttypes.h>
#include <time.h>

#include "report/frame_json.h"

int recorder_create(struct recorder *recorder, const char *path, struct error *error)
{
	time_t now = time(NULL);
	char dated[64];

	strftime(dated, sizeof(dated), "pmuscope-%Y%m%d-%H%M%S.data", localtime(&now));
	recorder->path = copy_string(path ? path : dated);
	recorder->frames = 0;
	if (!output_create(&recorder->output, recorder->path, error))
		return 0;
	free(recorder->path);
	recorder->path = NULL;
	return -1;
}

static int give_up(struct recorder *recorder, struct error *error)
{
	struct error later;

	error_set(error, "%s; %s holds what came before", error->text, recorder->path);
	if (recorder->writer)
		perfdata_write_abandon(recorder->writer);
	output_close(&recorder->output, &later);
	free(recorder->path);
	recorder->path = NULL;
	recorder->writer = NULL;
	return -1;
}

static int read_and_copy(struct source *source, struct record_run *run, struct error *error)
{
	struct recorder *recorder = container_of(source, struct recorder, relay.source);
	int result = relay_read(&recorder->relay, run, error);

	if (result > 0 && recorder->writer && perfdata_write_run(recorder->writer, run, error))
		return give_up(recorder, error);
	return result;
}

struct source *recorder_attach(struct recorder *recorder, struct source *source,
			       struct error *error)
{
	if (!recorder->path)
		return source;
	relay_init(&recorder->relay, source, read_and_copy);
	recorder->writer = perfdata_write_start(recorder->output.fd, source, error);
	return recorder->writer ? &recorder->relay.source : NULL;
}

int recorder_add_frame(struct recorder *recorder, const struct frame *frame, struct error *error)
{
	char *line;
	int result;

	if (!recorder->writer)
		return 0;
	line = frame_to_line(frame);
	result = note_write(recorder->writer, recorder->relay.inner, line, error);
	free(line);
	recorder->frames++;
	return result ? give_up(recorder, error) : 0;
}

int recorder_finish(struct recorder *recorder, char *news, size_t size, struct error *error)
{
	struct perfdata_writer *writer = recorder->writer;
	const char *earlier = recorder->output.earlier;
	int result = 0;

	if (!recorder->path)
		return 0;
	recorder->writer = NULL;
	if (writer && perfdata_write_finish(writer, error))
		return give_up(recorder, error);
	if (writer) {
		snprintf(news, size,
			 "Saved %" PRIu64 " interval%s. To replay: pmuscope top -i %s%s%s",
			 recorder->frames, recorder->frames == 1 ? "" : "s", recorder->path,
			 earlier ? "; the earlier recording is now " : "", earlier ? earlier : "");
		result = output_close(&recorder->output, error);
	} else {
		output_undo(&recorder->output);
	}
	free(recorder->path);
	recorder->path = NULL;
	return result;
}
