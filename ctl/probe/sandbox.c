// SPDX-License-Identifier: GPL-2.0-only
// Starts the process of confined.c, gives it jobs, and ends it if one takes too long.
#include "probe/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cpuset.h"
#include "probe/confined.h"
#include "probe/harness.h"

// A job takes some 100,000 cycles. The limit is on CPU time, which a busy machine does not stretch;
// it is looked at in steps. Only a process that is stopped or starved meets the one on waiting.
#define JOB_CPU_NS (20 * NS_PER_MS)
#define POLL_MS 5
#define WAIT_NS (2 * NS_PER_SECOND)

uint64_t sandbox_cpu_ns(const struct sandbox *sandbox)
{
	struct timespec used;

	return sandbox->pid && !clock_gettime(sandbox->clock, &used) ? timespec_ns(&used) : 0;
}

static const char *await_stop(struct sandbox *sandbox, struct stop *stop, uint64_t cpu_limit)
{
	struct pollfd socket = { sandbox->socket, POLLIN };
	uint64_t began = 0, used = 0;

	while (poll(&socket, 1, POLL_MS) <= 0) {
		if (!began) {
			began = clock_ns();
			used = sandbox_cpu_ns(sandbox);
		}
		if (sandbox_cpu_ns(sandbox) - used > cpu_limit || clock_ns() - began > WAIT_NS)
			return "timing ran past its time limit";
	}
	if (recv(sandbox->socket, stop, sizeof(*stop), MSG_DONTWAIT) != sizeof(*stop))
		return "the sandbox for timing has ended";
	return NULL;
}

static struct arena *map_arena(int file)
{
	struct arena *arena;

	if (file < 0 || ftruncate(file, sizeof(*arena)))
		return NULL;
	arena = mmap(NULL, sizeof(*arena), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (arena == MAP_FAILED)
		return NULL;
	memcpy(arena->code, harness_start, harness_address(harness_end) - CODE_ADDRESS);
	return arena;
}

static pid_t spawn(int socket, int arena)
{
	char *arguments[] = { confined_name, NULL }, *environment[] = { NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	pid_t pid;
	int error;

	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	// In a session of its own, it has no terminal and gets none of its signals.
	error = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID) ||
		posix_spawn_file_actions_adddup2(&actions, socket, SANDBOX_SOCKET) ||
		posix_spawn_file_actions_adddup2(&actions, arena, SANDBOX_ARENA) ||
		posix_spawn_file_actions_addclosefrom_np(&actions, SANDBOX_ARENA + 1) ||
		posix_spawn(&pid, "/proc/self/exe", &actions, &attributes, arguments, environment);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return error ? 0 : pid;
}

const char *sandbox_start(struct sandbox *sandbox)
{
	int sockets[2], arena;
	struct stop ready;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return "a sandbox for timing cannot start here";
	arena = memfd_create(confined_name, MFD_CLOEXEC);
	*sandbox = (struct sandbox){ map_arena(arena), .socket = sockets[0] };
	if (sandbox->arena)
		sandbox->pid = spawn(sockets[1], arena);
	else
		close(sockets[0]);
	close(sockets[1]);
	if (arena >= 0)
		close(arena);
	if (sandbox->pid && !clock_getcpuclockid(sandbox->pid, &sandbox->clock) &&
	    !await_stop(sandbox, &ready, WAIT_NS))
		return NULL;
	sandbox_end(sandbox);
	return "a sandbox for timing cannot start here";
}

void sandbox_follow(const struct sandbox *sandbox)
{
	struct cpuset cpus = { 0 };

	// If this fails it stays where it was, which is only slower.
	if (sandbox->pid && !sched_getaffinity(0, sizeof(cpus), (cpu_set_t *)&cpus))
		sched_setaffinity(sandbox->pid, sizeof(cpus), (cpu_set_t *)&cpus);
}

void sandbox_end(struct sandbox *sandbox)
{
	if (sandbox->pid) {
		kill(sandbox->pid, SIGKILL);
		while (waitpid(sandbox->pid, NULL, 0) < 0 && errno == EINTR)
			;
	}
	if (sandbox->arena) {
		munmap(sandbox->arena, sizeof(*sandbox->arena));
		close(sandbox->socket);
	}
	*sandbox = (struct sandbox){ 0 };
}

const char *sandbox_run(struct sandbox *sandbox, struct stop *stop)
{
	const char *problem;

	memset(&sandbox->arena->times, 0, sizeof(sandbox->arena->times));
	// If this fails the process is gone, which the wait finds out.
	send(sandbox->socket, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
	problem = await_stop(sandbox, stop, JOB_CPU_NS);
	if (problem)
		sandbox_end(sandbox);
	return problem;
}
