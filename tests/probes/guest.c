// SPDX-License-Identifier: GPL-2.0-only
// guest ITERATIONS: runs a loop in a KVM guest, and checks its sum and the rest of its memory.
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define MEMORY (1 << 20)

// In real mode: 1: add %ecx, %eax; dec %ecx; jnz 1b; hlt
static const uint8_t code[] = { 0x66, 0x01, 0xc8, 0x66, 0x49, 0x75, 0xf9, 0xf4 };

static int ask(int fd, unsigned long request, void *argument)
{
	int result = ioctl(fd, request, argument);

	if (result < 0)
		err(1, "KVM request %#lx", request);
	return result;
}

int main(int argc, char **argv)
{
	static uint8_t memory[MEMORY] __attribute__((aligned(4096)));
	uint64_t count = argc == 2 ? strtoull(argv[1], NULL, 10) : 1;
	int machine = ask(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, NULL), cpu;
	struct kvm_regs registers = { .rcx = count, .rflags = 2 };
	struct kvm_sregs segments;
	struct kvm_run *run;

	memcpy(memory, code, sizeof(code));
	ask(machine, KVM_SET_USER_MEMORY_REGION,
	    &(struct kvm_userspace_memory_region){ .memory_size = MEMORY,
						   .userspace_addr = (uintptr_t)memory });
	cpu = ask(machine, KVM_CREATE_VCPU, NULL);
	run = mmap(NULL, sizeof(*run), PROT_READ, MAP_SHARED, cpu, 0);
	ask(cpu, KVM_GET_SREGS, &segments);
	segments.cs.base = segments.cs.selector = 0;
	ask(cpu, KVM_SET_SREGS, &segments);
	ask(cpu, KVM_SET_REGS, &registers);
	ask(cpu, KVM_RUN, NULL);
	ask(cpu, KVM_GET_REGS, &registers);
	if (run->exit_reason != KVM_EXIT_HLT)
		errx(1, "the guest stopped for reason %u", run->exit_reason);
	if ((uint32_t)registers.rax != (uint32_t)(count * (count + 1) / 2))
		errx(1, "the guest's sum is wrong");
	for (size_t i = sizeof(code); i < MEMORY; i++) {
		if (memory[i])
			errx(1, "the guest's memory was written at %#zx", i);
	}
	return 0;
}
