// SPDX-License-Identifier: GPL-2.0-only
// The sandboxed process. It is a fresh copy of this program with an empty environment, so it holds
// nothing of the recording or the user. It gives up every privilege before it runs any job.
#include <fcntl.h>
#include <grp.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "probe/confined.h"

#include "probe/arena.h"

#define NOBODY 65534
// Room for a signal frame with every register of AVX-512 and AMX.
#define SIGNAL_STACK_BYTES (64 << 10)

// The sanitizer would make system calls of its own on the way into a function that never returns.
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "undefined")))

// Reports how the last job stopped, and starts the next.
static UNINSTRUMENTED void serve(struct stop stop)
{
	char order;

	if (syscall(SYS_write, SANDBOX_SOCKET, &stop, sizeof(stop)) == sizeof(stop) &&
	    syscall(SYS_read, SANDBOX_SOCKET, &order, 1) == 1)
		((void (*)(void))CODE_ADDRESS)();
	syscall(SYS_exit_group, 0);
}

// This never returns. The harness abandons the stack, so the next signal starts it afresh.
static UNINSTRUMENTED void stopped(int number, siginfo_t *info, void *context)
{
	serve((struct stop){ number, ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] });
}

static bool catch_faults(void)
{
	static const int faults[] = { SIGILL, SIGSEGV, SIGBUS, SIGFPE, SIGTRAP };
	struct sigaction action = { .sa_sigaction = stopped,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER };
	stack_t stack = { .ss_sp = allocate(SIGNAL_STACK_BYTES, 1), .ss_size = SIGNAL_STACK_BYTES };

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		if (sigaction(faults[i], &action, NULL))
			return false;
	}
	return !sigaltstack(&stack, NULL) && !sigprocmask(SIG_SETMASK, &action.sa_mask, NULL);
}

static bool map(uintptr_t address, size_t offset, size_t size, int access)
{
	return mmap((void *)address, size, access, MAP_SHARED | MAP_FIXED_NOREPLACE, SANDBOX_ARENA,
		    offset) == (void *)address;
}

#define MAP_PART(address, part, access) \
	map(address, offsetof(struct arena, part), sizeof(((struct arena *)0)->part), access)

static bool map_arena(void)
{
	return MAP_PART(JOB_ADDRESS, job, PROT_READ) &&
	       MAP_PART(CODE_ADDRESS, code, PROT_READ | PROT_EXEC) &&
	       MAP_PART(SCRATCH_ADDRESS, scratch, PROT_READ | PROT_WRITE) &&
	       MAP_PART(TIMES_ADDRESS, times, PROT_READ | PROT_WRITE);
}

static bool drop_privileges(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
	pid_t parent = getppid();

	if ((!getuid() || !geteuid()) && (setgroups(0, NULL) || setresgid(NOBODY, NOBODY, NOBODY) ||
					  setresuid(NOBODY, NOBODY, NOBODY)))
		return false;
	// A change of user clears the signal for the parent's death, so that comes after it.
	return !syscall(SYS_capset, &header, none) && !prctl(PR_SET_DUMPABLE, 0) &&
	       !setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }) &&
	       !prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == parent &&
	       !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_EQUAL(value, yes, no) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, yes, no)

// It may exit, and read and write its socket. Any other system call kills it.
static bool filter_system_calls(void)
{
	struct sock_filter rules[] = {
		LOAD(arch),
		IF_EQUAL(AUDIT_ARCH_X86_64, 0, 7),
		LOAD(nr),
		IF_EQUAL(SYS_exit_group, 4, 0),
		IF_EQUAL(SYS_read, 1, 0),
		IF_EQUAL(SYS_write, 0, 3),
		LOAD(args[0]),
		IF_EQUAL(SANDBOX_SOCKET, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};

	// Without the flag, some kernels stop loads from passing stores, which changes the timings.
	return !syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
			&(struct sock_fprog){ ARRAY_SIZE(rules), rules });
}

// As a constructor it serves every program that links the sandbox, before any of that has run.
static __attribute__((constructor)) void become_confined(int argc, char **argv)
{
	if (argc != 1 || strcmp(argv[0], confined_name) != 0)
		return;
	prctl(PR_SET_NAME, "pmuscope-timing");
	// At real-time priority, a job that never ends would keep us from ending it.
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	if (map_arena()) {
		closefrom(SANDBOX_SOCKET + 1);
		if (catch_faults() && drop_privileges() && filter_system_calls())
			serve((struct stop){ 0 });
	}
	_exit(EXIT_FAILURE);
}

char confined_name[] = "pmuscope-sandbox";
