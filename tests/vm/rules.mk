# SPDX-License-Identifier: GPL-2.0-only
# The checks of the module that take too long for `make test`.

.PHONY: test-debug check-kernels

test-debug: ## Run the emulated machine's tests, in full, on a kernel with KASAN and other checkers
	@scripts/install-packages ctl/packages.txt tests/packages.txt tests/vm/packages.txt \
		tests/vm/debug-packages.txt
	@$(MAKE) -s -j$(JOBS) WERROR=-Werror all
	@tests/vm/prepare
	@tests/vm/prepare modules debug >/dev/null
	@DEBUG_KERNEL=1 $(PYTEST) $(or $(TESTS),tests/vm/cases)

check-kernels: ## Build the module for Linux 6.1, 6.12 and Debian's newest
	@scripts/install-packages tests/vm/packages.txt
	@scripts/check-kernels
