// SPDX-License-Identifier: GPL-2.0-only
// Checks the CPU, the module, privileges and the PMU's other users, in the order of their cures.
#include "cmd/diagnosis.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/capability.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "driver/session.h"
#include "pmu/request.h"

#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define INITIAL_USER_NAMESPACE 0xeffffffd // the kernel fixes its inode number

#define CURE_HYPERVISOR \
	"turn on the hypervisor's virtual PMU (with QEMU and KVM, -cpu host,pmu=on), or use a bare-metal machine"
#define CURE_KEY(path) \
	"enrol the DKMS signing key with 'sudo mokutil --import " path "', reboot and confirm it"
#define UBUNTU_KEY "/var/lib/shim-signed/mok/MOK.der"
#define OTHER_RELEASE "release %s of the module is loaded, and this tool is " PMUSCOPE_RELEASE
#define CURE_RELEASE \
	"run 'sudo modprobe -r pmuscope', so that the installed one loads; if that differs too, install the tool and the module together"

__attribute__((format(printf, 5, 6))) static void found(finding_list *findings, const char *check,
							enum finding_level level, const char *cure,
							const char *format, ...)
{
	struct finding finding = { .check = check, .level = level, .cure = cure };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(finding.text, sizeof(finding.text), format, arguments);
	va_end(arguments);
	vec_push(findings, finding);
}

static const struct finding *first_blocker(const finding_list *findings)
{
	vec_for_each(finding, findings) {
		if (finding->level == FINDING_BLOCKER)
			return finding;
	}
	return NULL;
}

// Whether it has a PMU.
static bool check_cpu(finding_list *findings)
{
	struct machine machine;
	const struct cpu *cpu = &machine.kinds[0];

	machine_identify(&machine);
	if (cpu->no_pmu) {
		found(findings, "cpu", FINDING_BLOCKER,
		      cpu->hypervisor ? CURE_HYPERVISOR
				      : "use an Intel CPU from Haswell on, or an AMD Zen",
		      "%s has no usable PMU: %s", machine.name, cpu->no_pmu);
		return false;
	}
	if (cpu->limited)
		found(findings, "cpu", FINDING_NOTE, NULL, "%s: %s", machine.name, cpu->limited);
	else
		found(findings, "cpu", FINDING_FINE, NULL, "%s", machine.name);
	if (cpu->hypervisor)
		found(findings, "vm", FINDING_NOTE, NULL,
		      "this is a virtual machine, so precise samples, branch records and the uncore may be missing");
	return true;
}

// Whether modprobe succeeded; what it said goes to `said`.
static bool modprobe(const char *option, char *said, size_t room)
{
	char *arguments[] = { "modprobe", (char *)option, PMUSCOPE_FAMILY, NULL },
	     *environment[] = { "LC_ALL=C", NULL };
	posix_spawn_file_actions_t actions;
	int ends[2], status = -1;
	ssize_t length = 0;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return false;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
	// Where the kernel itself looks: an ordinary user's path leaves it out.
	if (!posix_spawn(&pid, "/sbin/modprobe", &actions, NULL, arguments, environment))
		waitpid(pid, &status, 0);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	length = read(ends[0], said, room - 1);
	close(ends[0]);
	said[length > 0 ? length : 0] = '\0';
	said[strcspn(said, "\n")] = '\0';
	return status == 0;
}

static bool wants_signed_modules(void)
{
	char *enforced = file_first_line("/sys/module/module/parameters/sig_enforce");
	char *lockdown = file_first_line("/sys/kernel/security/lockdown");
	bool wants = (enforced && *enforced == 'Y') || (lockdown && !strstr(lockdown, "[none]"));
	FILE *variable = fopen(SECURE_BOOT, "re");
	unsigned char attributes_and_value[5];

	if (variable) {
		wants |= fread(attributes_and_value, 5, 1, variable) && attributes_and_value[4];
		fclose(variable);
	}
	free(enforced);
	free(lockdown);
	return wants;
}

// Whether that loaded it.
static bool try_loading(finding_list *findings)
{
	const char *cure_key =
		access(UBUNTU_KEY, F_OK) ? CURE_KEY("/var/lib/dkms/mok.pub") : CURE_KEY(UBUNTU_KEY);
	char said[256];

	if (!modprobe("--dry-run", said, sizeof(said))) {
		found(findings, "module", FINDING_BLOCKER,
		      "install this kernel's headers, then pmuscope-dkms or 'sudo make install'; if those are there, 'sudo dkms autoinstall' builds it or says why it cannot",
		      "the pmuscope module is not loaded, and not installed for this kernel");
	} else if (geteuid()) {
		found(findings, "module", FINDING_BLOCKER,
		      "use sudo, or run 'sudo modprobe pmuscope'",
		      "the pmuscope module is installed but not loaded");
	} else if (modprobe("--", said, sizeof(said))) {
		return true;
	} else if (strstr(said, "Key was rejected") || strstr(said, "Required key") ||
		   (strstr(said, "not permitted") && wants_signed_modules())) {
		found(findings, "secure-boot", FINDING_BLOCKER, cure_key,
		      "the kernel rejects the module's signature: Secure Boot does not know its key");
		return false;
	} else {
		found(findings, "module", FINDING_BLOCKER,
		      "see 'sudo dmesg' for the kernel's reason",
		      "the pmuscope module does not load: %s", said);
		return false;
	}
	if (wants_signed_modules())
		found(findings, "secure-boot", FINDING_NOTE, cure_key,
		      "Secure Boot or lockdown is on, so the module loads only if its key is enrolled");
	return false;
}

static bool is_our_release(const struct module_info *info)
{
	return !strcmp(info->release, PMUSCOPE_RELEASE);
}

static void check_module(finding_list *findings, struct module_info *info, bool has_pmu)
{
	struct error error;
	int result = module_query(info, &error);

	if (result && errno == ENOENT) {
		if (!has_pmu)
			return found(findings, "module", FINDING_NOTE, NULL,
				     "%s, and would have no PMU to use", error.text);
		if (!try_loading(findings))
			return;
		result = module_query(info, &error);
	}
	if (result)
		found(findings, "module", FINDING_BLOCKER, NULL, "%s", error.text);
	else if (*info->unusable && has_pmu)
		found(findings, "module", FINDING_BLOCKER,
		      strstr(info->unusable, "hypervisor") ? CURE_HYPERVISOR : NULL,
		      "the module has no usable PMU: %s", info->unusable);
	else if (!is_our_release(info))
		found(findings, "module", FINDING_NOTE, CURE_RELEASE, OTHER_RELEASE, info->release);
	else
		found(findings, "module", FINDING_FINE, NULL, "release %s is loaded",
		      info->release);
}

static bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3];

	return !syscall(SYS_capget, &header, data) &&
	       data[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

static void check_permissions(finding_list *findings)
{
	struct stat space;

	if (!stat("/proc/self/ns/user", &space) && space.st_ino != INITIAL_USER_NAMESPACE)
		found(findings, "permissions", FINDING_BLOCKER,
		      "profile from outside the container, with sudo",
		      "privileges inside a user namespace do not reach the PMU");
	else if (has_capability(CAP_SYS_ADMIN))
		found(findings, "permissions", FINDING_FINE, NULL,
		      "this process has CAP_SYS_ADMIN");
	else if (!has_capability(CAP_PERFMON))
		found(findings, "permissions", FINDING_BLOCKER, "use sudo",
		      "profiling needs CAP_PERFMON or CAP_SYS_ADMIN");
	else if (file_number("/proc/sys/kernel/perf_event_paranoid", 2) > 2)
		found(findings, "permissions", FINDING_NOTE,
		      "use sudo, or 'sudo sysctl kernel.perf_event_paranoid=2'",
		      "CAP_PERFMON can count, but this kernel will not name processes for samples");
	else
		found(findings, "permissions", FINDING_FINE, NULL, "this process has CAP_PERFMON");
}

// Such as "perf (PID 12), qemu (PID 80)". Software events count too, though they block nothing.
static char *perf_event_users(void)
{
	char *users = copy_string(""), target[32];
	long previous = 0;
	glob_t links;

	glob("/proc/[0-9]*/fd/*", 0, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc; i++) {
		long pid = strtol(links.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		ssize_t length =
			pid == previous ? 0 : readlink(links.gl_pathv[i], target, sizeof(target));
		char *name, *safe, *before = users;

		if (length <= 0 || !memmem(target, length, "[perf_event]", strlen("[perf_event]")))
			continue;
		snprintf(target, sizeof(target), "/proc/%ld/comm", previous = pid);
		name = file_first_line(target);
		safe = text_safe(name ?: "?");
		users = format_string("%s%s%s (PID %ld)", before, *before ? ", " : "", safe, pid);
		free(before);
		free(name);
		free(safe);
	}
	globfree(&links);
	return users;
}

static void check_pmu(finding_list *findings, const struct module_info *info)
{
	static const char *const cycles = "cycles";
	struct request request = { .events = &cycles, .event_count = 1 };
	struct session *session = NULL;
	struct error error;
	struct plan plan;
	char *users;

	if (!plan_build(&plan, &info->hardware, &request, &error)) {
		session = session_open(&plan, &(struct session_scope){ 0 }, &error);
		session_close(session);
		plan_free(&plan);
	}
	if (session)
		return found(findings, "pmu", FINDING_FINE, NULL, "the counters are free");
	users = info->busy ? copy_string("") : perf_event_users();
	found(findings, "pmu", FINDING_BLOCKER, NULL, "%s%s%s", error.text,
	      *users ? ". Perf events are open in " : "", users);
	free(users);
}

static void note_features(finding_list *findings, const struct pmu_core *core)
{
	char *cpus = cpuset_format(&core->cpus), branches[32] = "no branch records";
	bool ibs = core->slots >> PMUSCOPE_SLOT_IBS & 1;

	if (core->branch_depth)
		snprintf(branches, sizeof(branches), "%u branch records", core->branch_depth);
	found(findings, "features", FINDING_FINE, NULL, "CPUs %s: %d general counters, %s, %s",
	      cpus, __builtin_popcount((uint16_t)core->slots),
	      ibs		    ? "IBS"
	      : core->precise_slots ? "PEBS"
				    : "no precise samples",
	      branches);
	free(cpus);
}

void diagnosis_run(finding_list *findings)
{
	struct module_info info;

	check_module(findings, &info, check_cpu(findings));
	check_permissions(findings);
	for (size_t i = 0; i < info.hardware.core_count; i++)
		note_features(findings, &info.hardware.cores[i]);
	if (!first_blocker(findings))
		check_pmu(findings, &info);
	else if (info.busy)
		found(findings, "pmu", FINDING_BLOCKER,
		      "wait for it, or run this with sudo to see its PID",
		      "another pmuscope holds the PMU");
}

int diagnosis_reach_module(struct module_info *info, struct error *error)
{
	static bool warned;
	finding_list findings = { 0 };
	const struct finding *blocker;

	if (!module_query(info, error) && !*info->unusable && is_our_release(info))
		return 0;
	check_module(&findings, info, check_cpu(&findings));
	blocker = first_blocker(&findings);
	if (!blocker && !is_our_release(info) && !warned) {
		fprintf(stderr, "pmuscope: " OTHER_RELEASE "; " CURE_RELEASE "\n", info->release);
		warned = true;
	}
	if (blocker)
		error_set(error, "%s%s%s", blocker->text, blocker->cure ? "; " : "",
			  blocker->cure ?: "");
	vec_free(&findings);
	return blocker ? -1 : 0;
}
