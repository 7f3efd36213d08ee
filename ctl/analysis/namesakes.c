// SPDX-License-Identifier: GPL-2.0-only
// The clones of a function are one function, and static functions of one name in several files are
// not. Where a build has several, their source files tell them apart, or failing that the tags
// that link-time optimisation gave them. A mark is used only if it can mean the same in both
// builds: the rest stay together, since a sum is true and a false "new" is not.
#include "analysis/namesakes.h"

#include "symbols/clone.h"

// Folders of a path, counted from its end, that may be needed to tell two files apart.
#define MAX_FOLDERS 3
// Marks are compared each with each.
#define MAX_NAMESAKES 256

static const char *file_of(struct symbols *symbols, uint32_t location)
{
	const struct function *function;
	struct source_frame frames[MAX_FRAMES];
	uint32_t index = symbols_function(symbols, location);
	size_t count;

	function = &symbols->functions.at[index];
	location = profile_location(symbols->profile, function->object, function->start);
	count = symbols_frames(symbols, location, frames);
	return frames[count - 1].line.path;
}

static char *path_end(const char *path, int folders)
{
	const char *start = path + strlen(path);

	while (start > path && (start[-1] != '/' || folders--))
		start--;
	return copy_string(start);
}

static bool side_has(const namesake_list *namesakes, size_t count, int side, const char *mark)
{
	for (const struct namesake *one = namesakes->at; one < namesakes->at + count; one++) {
		if (one->side == side && one->mark && !strcmp(one->mark, mark))
			return true;
	}
	return false;
}

// The most distinct marks that one side has.
static size_t count_marks(const namesake_list *namesakes)
{
	size_t counts[SIDES] = { 0 };

	vec_for_each(one, namesakes)
		counts[one->side] += one->mark && !side_has(namesakes, one - namesakes->at,
							    one->side, one->mark);
	return counts[counts[AFTER] > counts[BEFORE]];
}

static void set_mark(struct namesake *namesake, char *mark)
{
	free(namesake->mark);
	namesake->mark = mark;
}

// The builds may lie in different folders, so a path is cut to the least that keeps files apart.
// Returns how many files a side has at most, or 0 if one is not known.
static size_t mark_by_file(namesake_list *namesakes, const struct diff_side sides[SIDES],
			   int folders)
{
	vec_for_each(one, namesakes) {
		const char *path = file_of(sides[one->side].symbols, one->row->code.location);

		if (!path)
			return 0;
		set_mark(one, path_end(path, folders));
	}
	return count_marks(namesakes);
}

// LLVM's tags are hashes of the code, and so may change from build to build.
static size_t mark_by_tag(namesake_list *namesakes)
{
	size_t tags;

	vec_for_each(one, namesakes)
		set_mark(one, clone_unit_tag(one->row->code.symbol));
	tags = count_marks(namesakes);
	vec_for_each(one, namesakes) {
		if (one->mark && !side_has(namesakes, namesakes->count, !one->side, one->mark))
			set_mark(one, NULL);
	}
	return tags;
}

static bool is_crowded(const namesake_list *namesakes)
{
	size_t counts[SIDES] = { 0 };

	vec_for_each(one, namesakes)
		counts[one->side]++;
	return counts[BEFORE] > 1 || counts[AFTER] > 1;
}

void namesakes_mark(namesake_list *namesakes, const struct diff_side sides[SIDES])
{
	size_t files, marks;

	// Most functions are alone, and need no debug information to be read.
	if (!is_crowded(namesakes) || namesakes->count > MAX_NAMESAKES)
		return;
	marks = files = mark_by_file(namesakes, sides, MAX_FOLDERS);
	for (int folders = 0; files > 1 && mark_by_file(namesakes, sides, folders) < files;)
		folders++;
	if (!files)
		marks = mark_by_tag(namesakes);
	vec_for_each(one, namesakes) {
		if (marks < 2)
			set_mark(one, NULL);
	}
}
