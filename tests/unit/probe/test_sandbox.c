// SPDX-License-Identifier: GPL-2.0-only
// The sandbox must hold even if the allow-list does not, so these put code straight into it.
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "assembled.h"
#include "probe/sandbox.h"
#include "unit.h"

// Some containers have no user to change to. The emulated machine's tests see that it starts.
static struct sandbox started(void)
{
	struct sandbox sandbox;

	if (sandbox_start(&sandbox))
		skip();
	return sandbox;
}

// Gives the signal that stopped the code, or 0 with a `problem` if the process is gone.
static int run(struct flow flow, const char **problem)
{
	struct sandbox sandbox = started();
	struct stop stop = { 0 };
	pid_t pid = sandbox.pid;

	memcpy(sandbox.arena->code, flow.code, flow.size);
	flow_free(&flow);
	*problem = sandbox_run(&sandbox, &stop);
	if (!*problem)
		sandbox_end(&sandbox);
	assert_int_equal(kill(pid, 0), -1);
	return stop.signal;
}

#define QUOTED(number) #number
#define TEXT(number) QUOTED(number)
#define AT(address) "ds:[" TEXT(address) "]"

static void only_scratch_memory_can_be_written(void **state)
{
	const char *problem;

	assert_int_equal(run(FLOW_OF("mov " AT(SCRATCH_ADDRESS) ", eax; int3"), &problem), SIGTRAP);
	assert_int_equal(run(FLOW_OF("mov " AT(CODE_ADDRESS) ", eax; int3"), &problem), SIGSEGV);
	assert_int_equal(run(FLOW_OF("mov " AT(JOB_ADDRESS) ", eax; int3"), &problem), SIGSEGV);
}

static void scratch_memory_cannot_be_run(void **state)
{
	const char *problem;

	assert_int_equal(run(FLOW_OF("mov eax, " TEXT(
				     SCRATCH_ADDRESS) "; mov byte ptr [rax], 0xcc; jmp rax"),
			     &problem),
			 SIGSEGV);
}

static void a_system_call_kills_it(void **state)
{
	const char *problem;

	// getpid(), and an empty write() to anything but its socket.
	assert_int_equal(run(FLOW_OF("mov eax, 39; syscall; int3"), &problem), 0);
	assert_contains(problem, "has ended");
	assert_int_equal(
		run(FLOW_OF("mov eax, 1; mov edi, 2; xor edx, edx; syscall; int3"), &problem), 0);
	assert_contains(problem, "has ended");
}

static void a_job_without_end_is_ended(void **state)
{
	const char *problem;

	assert_int_equal(run(FLOW_OF("2: jmp 2b"), &problem), 0);
	assert_contains(problem, "time limit");
}

// Gives the size, or -1.
static ssize_t read_about(pid_t pid, const char *name, char *text, size_t room)
{
	char *path = format_string("/proc/%d/%s", pid, name);
	int file = open(path, O_RDONLY);
	ssize_t size = file < 0 ? -1 : read(file, text, room - 1);

	text[size > 0 ? size : 0] = 0;
	if (file >= 0)
		close(file);
	free(path);
	return size;
}

static void it_has_no_privileges_and_inherits_nothing(void **state)
{
	int inheritable = dup(STDERR_FILENO);
	struct sandbox sandbox = started();
	char text[8192], *pattern = format_string("/proc/%d/fd/*", sandbox.pid);
	glob_t files = { 0 };

	read_about(sandbox.pid, "status", text, sizeof(text));
	assert_contains(text, "CapPrm:\t0000000000000000");
	assert_contains(text, "NoNewPrivs:\t1");
	assert_contains(text, "Seccomp:\t2");
	assert_null(strstr(text, "Uid:\t0\t"));
	read_about(sandbox.pid, "limits", text, sizeof(text));
	assert_contains(text, "Max core file size        0                    0 ");
	// It cannot be dumped, so only root sees this much.
	assert_true(read_about(sandbox.pid, "environ", text, sizeof(text)) <= 0);
	glob(pattern, 0, NULL, &files);
	assert_in_range(files.gl_pathc, 0, 1);
	globfree(&files);
	free(pattern);
	sandbox_end(&sandbox);
	close(inheritable);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_scratch_memory_can_be_written),
		cmocka_unit_test(scratch_memory_cannot_be_run),
		cmocka_unit_test(a_system_call_kills_it),
		cmocka_unit_test(a_job_without_end_is_ended),
		cmocka_unit_test(it_has_no_privileges_and_inherits_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
