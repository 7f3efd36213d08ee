// SPDX-License-Identifier: GPL-2.0-only
// The shelf keeps the user's own binaries, within its limit.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/search.h"
#include "symbols/shelf.h"
#include "unit.h"

static void a_binary_outlives_its_file_and_the_oldest_copy_makes_room(void **state)
{
	char folder[] = "/tmp/shelf-XXXXXX";
	char *shelf = format_string("%s/binaries", mkdtemp(folder));
	char *stale = format_string("%s/0123456789abcdef", shelf), *copy;
	int self = file_open_regular("/proc/self/exe"), fd;
	struct object object = { OBJECT_FILE, "/proc/self/exe", "app", build_id_of_file(self),
				 .end = 1 };
	enum whereabouts whereabouts;
	struct objects objects;
	struct elf_file found;

	mkdir(shelf, 0700);
	fd = creat(stale, 0600);
	assert_int_equal(ftruncate(fd, 1 << 30), 0);
	futimens(fd, (struct timespec[]){ { 1 }, { 1 } });
	objects_init(&objects);
	objects_add(&objects, &object);
	objects_add(&objects, &(struct object){ OBJECT_FILE, "/bin/sh", "sh", .end = 1 });
	shelf_stock(shelf, &objects);

	object.path = "/bin/sh";
	found = search_binary(&object, &(struct origin){ 0 },
			      &(struct symbol_paths){ .shelf = shelf }, &whereabouts);
	copy = shelf_path(shelf, &object.build_id);
	assert_int_equal(whereabouts, BINARY_REPLACED);
	assert_string_equal(found.path, copy);
	assert_int_equal(unlink(copy), 0);
	assert_int_equal(rmdir(shelf), 0); // nothing else is left
	rmdir(folder);
	elf_file_close(&found);
	objects_free(&objects);
	close(fd);
	close(self);
	free(copy);
	free(stale);
	free(shelf);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_binary_outlives_its_file_and_the_oldest_copy_makes_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
