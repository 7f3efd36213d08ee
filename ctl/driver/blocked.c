// SPDX-License-Identifier: GPL-2.0-only
// Reads a thread's system call and its arguments, which neither stops the thread nor wakes it.
// Without the right to trace it, only its state is known.
#include "driver/blocked.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

// In the C library's pthread_mutex_t: the lock word of one that has waiters, and where its holder's
// thread ID lies, in words. Both have been so since glibc 2.3.
#define MUTEX_CONTENDED 2
#define MUTEX_HOLDER 2
// Newer than the oldest supported headers.
#define CALL_EPOLL_PWAIT2 441
#define CALL_FUTEX_WAITV 449

struct call {
	long number;
	uint64_t arguments[6], stack;
};

void blocked_read_file(char *text, size_t size, pid_t pid, pid_t tid, const char *name)
{
	char path[64];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	length = fd < 0 ? 0 : read(fd, text, size - 1);
	text[length > 0 ? length : 0] = '\0';
	if (fd >= 0)
		close(fd);
}

// The state follows the thread's name, which may hold anything.
static int state_of(const struct blocked *blocked)
{
	char text[128];
	const char *end;

	blocked_read_file(text, sizeof(text), blocked->pid, blocked->tid, "stat");
	end = strrchr(text, ')');
	return end && end[1] ? end[2] : 'X';
}

static void read_futex(struct blocked *blocked, const struct call *call)
{
	int command = (int)call->arguments[1] & FUTEX_CMD_MASK;
	uint32_t expected = (uint32_t)call->arguments[2], words[MUTEX_HOLDER + 1];
	// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process
	struct iovec theirs = { (void *)call->arguments[0], sizeof(words) };
	struct iovec ours = { words, sizeof(words) };

	blocked->joined = (pid_t)expected;
	if ((command == FUTEX_LOCK_PI || expected == MUTEX_CONTENDED) &&
	    process_vm_readv(blocked->tid, &ours, 1, &theirs, 1, 0) == sizeof(words))
		blocked->holder = (pid_t)words[MUTEX_HOLDER];
}

static enum wait_kind kind_of(const struct call *call)
{
	switch (call->number) {
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
		return WAIT_SLEEP;
	case SYS_select:
	case SYS_pselect6:
		return call->arguments[0] ? WAIT_INPUT : WAIT_SLEEP;
	case SYS_poll:
	case SYS_ppoll:
		return call->arguments[1] ? WAIT_INPUT : WAIT_SLEEP;
	case SYS_read:
	case SYS_readv:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_recvmmsg:
	case SYS_accept:
	case SYS_accept4:
	case SYS_connect:
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
	case CALL_EPOLL_PWAIT2:
		return WAIT_INPUT;
	case SYS_write:
	case SYS_writev:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendmmsg:
		return WAIT_OUTPUT;
	case SYS_fsync:
	case SYS_fdatasync:
	case SYS_msync:
	case SYS_io_getevents:
		return WAIT_DISK;
	case SYS_flock:
		return WAIT_FILE_LOCK;
	case SYS_fcntl:
		return call->arguments[1] == F_SETLKW || call->arguments[1] == F_OFD_SETLKW
			       ? WAIT_FILE_LOCK
			       : WAIT_UNKNOWN;
	case SYS_futex:
	case CALL_FUTEX_WAITV:
	case SYS_semop:
	case SYS_semtimedop:
		return WAIT_FUTEX;
	case SYS_pause:
	case SYS_rt_sigsuspend:
	case SYS_rt_sigtimedwait:
		return WAIT_SIGNAL;
	case SYS_wait4:
	case SYS_waitid:
	case SYS_vfork:
	case SYS_clone:
	case SYS_clone3:
		return WAIT_TASK;
	default:
		return WAIT_UNKNOWN;
	}
}

// A 32-bit program numbers its calls otherwise.
static bool parse_call(struct call *call, char *text)
{
	call->number = strtol(text, &text, 10);
	for (size_t i = 0; i < 6; i++)
		call->arguments[i] = strtoull(text, &text, 16);
	call->stack = strtoull(text, NULL, 16);
	return call->stack > UINT32_MAX;
}

bool blocked_read(struct blocked *blocked, pid_t pid, pid_t tid)
{
	struct call call;
	char text[256];
	int state;

	*blocked = (struct blocked){ pid, tid, WAIT_UNKNOWN };
	blocked_read_file(text, sizeof(text), pid, tid, "syscall");
	if (!strncmp(text, "running", strlen("running")))
		return false;
	if (parse_call(&call, text))
		blocked->kind = kind_of(&call);
	if (blocked->kind == WAIT_FUTEX && call.number == SYS_futex)
		read_futex(blocked, &call);
	// The same calls read and write files and sockets; only files wait uninterruptibly.
	if (blocked->kind != WAIT_UNKNOWN && blocked->kind != WAIT_INPUT &&
	    blocked->kind != WAIT_OUTPUT)
		return true;
	state = state_of(blocked);
	if (state == 'D')
		blocked->kind = WAIT_DISK;
	else if (state == 'T' || state == 't')
		blocked->kind = WAIT_SIGNAL;
	else if (state == 'Z' || state == 'X')
		blocked->kind = WAIT_KINDS;
	return state != 'R';
}

bool blocked_queues(const struct blocked *blocked)
{
	char text[80], *rest;
	uint64_t running;

	blocked_read_file(text, sizeof(text), blocked->pid, blocked->tid, "schedstat");
	running = strtoull(text, &rest, 10);
	return strtoull(rest, NULL, 10) > running / 4 * 3;
}
