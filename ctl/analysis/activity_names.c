// SPDX-License-Identifier: GPL-2.0-only
// Lists of names, as of Linux 4.x to 7.x, glibc 2.x, jemalloc, tcmalloc and mimalloc. A function
// that speaks for its callees is named exactly, since one false match there could claim a whole
// program. A '*' at either end of a pattern matches anything.
#include "analysis/activity_names.h"

#include "base/alloc.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct rule {
	struct name_clue clue;
	const char *const *patterns;
};

// The first match counts.
// clang-format off
static const struct rule kernel_rules[] = {
	{ { ACTIVITY_IDLE }, NAMES("*safe_halt", "intel_idle*", "mwait_idle*", "poll_idle",
		"default_idle", "acpi_idle_*", "acpi_processor_ffh_cstate_enter", "io_idle",
		"cpu_idle_poll", "do_idle", "cpuidle_enter*") },
	{ { ACTIVITY_KERNEL_LOCKS, true }, NAMES("*queued_spin_lock_slowpath", "osq_lock",
		"queued_read_lock_slowpath", "queued_write_lock_slowpath", "mutex_spin_on_owner",
		"rwsem_spin_on_owner", "rwsem_optimistic_spin") },
	{ { ACTIVITY_FILE_FAULTS, true }, NAMES("filemap_map_pages", "filemap_fault",
		"do_read_fault") },
	{ { ACTIVITY_FILE_FAULTS }, NAMES("next_uptodate_*", "folio_add_file_rmap*",
		"page_add_file_rmap") },
	{ { ACTIVITY_FAULTS, true }, NAMES("*exc_page_fault", "*do_page_fault", "page_fault",
		"async_page_fault", "do_user_addr_fault", "*handle_mm_fault") },
	{ { ACTIVITY_FAULTS }, NAMES("handle_pte_fault", "*anonymous_page", "do_fault", "do_wp_page",
		"wp_page_copy", "lock_vma_under_rcu", "access_error", "*add_new_anon_rmap",
		"vma_alloc_folio*", "vma_alloc_zeroed_*", "do_pte_missing", "map_anon_folio*") },
	{ { ACTIVITY_UNMAPPING, true }, NAMES("__vm_munmap", "do_madvise", "exit_mmap",
		"__x64_sys_munmap") },
	{ { ACTIVITY_UNMAPPING }, NAMES("unmap_page_range", "zap_pte_range", "zap_present_ptes*",
		"*remove_rmap*", "free_pages_and_swap_cache", "tlb_flush_mmu", "__zap_vma_range") },
	{ { ACTIVITY_NEW_PAGES }, NAMES("clear_page*", "clear_huge_page", "folio_zero_user",
		"get_page_from_freelist", "*rmqueue*", "*alloc_pages*", "*alloc_frozen_pages*",
		"*mem_cgroup_charge", "*charge_memcg", "lru_add*", "lru_gen_add_folio",
		"post_alloc_hook", "sync_regs", "error_entry") },
	{ { ACTIVITY_FUTEX, true }, NAMES("*sys_futex", "do_futex") },
	{ { ACTIVITY_FUTEX }, NAMES("*futex*") },
	{ { ACTIVITY_THUNKS }, NAMES("srso_*", "retbleed_*", "*_return_thunk",
		"__x86_indirect_*") },
	{ { 0 } },
};

static const struct rule user_rules[] = {
	{ { ACTIVITY_CONTENTION, true }, NAMES("*lll_lock_wait*", "*lll_lock_wake*",
		"*lll_unlock_wake*") },
	{ { ACTIVITY_SPIN_LOCK }, NAMES("pthread_spin_lock") },
	{ { ACTIVITY_LOCKS, true }, NAMES("*pthread_mutex_lock*", "*pthread_mutex_unlock*",
		"*pthread_mutex_trylock", "*pthread_mutex_cond_lock", "*pthread_rwlock_rdlock",
		"*pthread_rwlock_wrlock", "*pthread_rwlock_unlock", "pthread_spin_unlock",
		"pthread_spin_trylock") },
	{ { ACTIVITY_HANDOVER, true }, NAMES("*pthread_cond_wait", "*pthread_cond_timedwait*",
		"*pthread_cond_clockwait*", "*pthread_cond_signal", "*pthread_cond_broadcast",
		"*pthread_barrier_wait", "sem_wait", "sem_post", "__new_sem_*") },
	{ { ACTIVITY_ALLOCATION, true }, NAMES("malloc", "calloc", "realloc", "free", "cfree",
		"*__libc_malloc", "*__libc_calloc", "*__libc_realloc", "*__libc_free", "_Znwm*",
		"_Znam*", "_ZdlPv*", "_ZdaPv*") },
	{ { ACTIVITY_ALLOCATION }, NAMES("*_malloc", "*_calloc", "*_realloc", "_int_free*",
		"malloc_consolidate", "sysmalloc", "unlink_chunk", "tcache_*", "je_*", "_rjem_*",
		"mi_free*", "_mi_*", "_ZN8tcmalloc*") },
	{ { ACTIVITY_COPYING }, NAMES("memcpy", "memmove", "memset", "__memcpy_*", "__mempcpy_*",
		"__memmove_*", "__memset_*") },
	{ { ACTIVITY_LINKING, true }, NAMES("_dl_relocate_object*", "_dl_lookup_symbol_x",
		"do_lookup_x") },
	{ { 0 } },
};

static const char *const *const kernel_waits[WAIT_KINDS] = {
	[WAIT_SLEEP] = NAMES("*nanosleep", "common_nsleep*"),
	[WAIT_DISK] = NAMES("io_schedule*", "vfs_fsync*", "submit_bio*"),
	[WAIT_INPUT] = NAMES("ep_poll", "do_epoll_wait", "do_sys_poll", "do_select", "sk_wait_data"),
	[WAIT_FUTEX] = NAMES("*futex_wait*"),
};

static const char *const *const user_waits[WAIT_KINDS] = {
	[WAIT_SLEEP] = NAMES("*nanosleep", "usleep"),
	[WAIT_INPUT] = NAMES("epoll_wait", "epoll_pwait"),
	[WAIT_MUTEX] = NAMES("*lll_lock_wait*"),
};
// clang-format on

// The name ends at a version, such as "@@GLIBC_2.2.5", or at a clone's suffix.
static bool matches(const char *const *patterns, const char *name, size_t length)
{
	for (; patterns && *patterns; patterns++) {
		const char *text = *patterns + (**patterns == '*');
		size_t size;
		bool open_end;

		if (text == *patterns && *text != *name)
			continue;
		size = strlen(text);
		open_end = text[size - 1] == '*';
		size -= open_end;
		if (size > length)
			continue;
		if (text == *patterns ? !memcmp(name, text, size) && (open_end || size == length)
		    : open_end	      ? !!memmem(name, length, text, size)
				      : !memcmp(name + length - size, text, size))
			return true;
	}
	return false;
}

struct name_clue activity_of_name(const char *symbol, bool kernel)
{
	const struct rule *rule = kernel ? kernel_rules : user_rules;
	size_t length = symbol ? strcspn(symbol, "@.") : 0;

	// A C++ name holds the names of its arguments' types, so only its start can be trusted.
	if (length > strlen("_ZN8tcmalloc") && !strncmp(symbol, "_Z", 2))
		length = strlen("_ZN8tcmalloc");
	while (length && rule->patterns && !matches(rule->patterns, symbol, length))
		rule++;
	return length ? rule->clue : (struct name_clue){ 0 };
}

enum wait_kind activity_wait_of_name(const char *symbol, bool kernel)
{
	size_t length = symbol ? strcspn(symbol, "@.") : 0;
	enum wait_kind kind = length ? 0 : WAIT_KINDS;

	while (kind < WAIT_KINDS &&
	       !matches((kernel ? kernel_waits : user_waits)[kind], symbol, length))
		kind++;
	return kind;
}
