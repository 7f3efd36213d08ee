// SPDX-License-Identifier: GPL-2.0-only
/* Intel's uncore has no enumeration that MSRs can reach, so its layouts go by model. */
#include <linux/pci.h>

#include "msr.h"
#include "uncore_unit.h"

#define CLIENT_SLICES 0x396
#define SAPPHIRE_RAPIDS_SLICES 0x2ffe
#define ENABLE BIT_ULL(22)
#define GLOBAL_ENABLE BIT_ULL(29)

#define CLIENT(select_, count_, step, width_, global_)                                      \
	.counters = 2, .width = (width_), .select = (select_), .count = (count_),           \
	.counter_step = 1, .box_step = (step), .config_bits = 0x1f84ffff, .enable = ENABLE, \
	.global = (global_), .global_bits = GLOBAL_ENABLE
#define SERVER(control, select_, count_)                                           \
	.counters = 4, .width = 48, .box_control = (control), .select = (select_), \
	.count = (count_), .counter_step = 1, .box_step = 0x10
#define SERVER_BITS 0xff84ffffULL

/* Up to Comet Lake the register counts one more than there are. Nothing documents a ninth. */
static u32 early_client_slices(void)
{
	u32 count = msr_read(CLIENT_SLICES) & 15;

	return count && count <= 9 ? count - 1 : 0;
}

static u32 client_slices(void)
{
	return msr_read(CLIENT_SLICES) & 15;
}

static u32 slices_in_pci(u16 device, u64 mask)
{
	struct pci_dev *unit = pci_get_device(PCI_VENDOR_ID_INTEL, device, NULL);
	u32 low = 0, high = 0;

	if (unit) {
		pci_read_config_dword(unit, 0x9c, &low);
		pci_read_config_dword(unit, 0xa0, &high);
	}
	pci_dev_put(unit);
	return hweight64(((u64)high << 32 | low) & mask);
}

static u32 skylake_server_slices(void)
{
	return slices_in_pci(0x2083, GENMASK_ULL(27, 0));
}

static u32 ice_lake_server_slices(void)
{
	return slices_in_pci(0x345b, GENMASK_ULL(39, 0));
}

static u32 sapphire_rapids_slices(void)
{
	return msr_read(SAPPHIRE_RAPIDS_SLICES);
}

static int coffee_lake_offset(u32 box)
{
	return box == 7 ? 0xf70 - 0x700 : 0x10 * box;
}

static int ice_lake_server_offset(u32 box)
{
	return box < 34 ? 0xe * (box + (box >= 18)) : 0xb60 - 0xe00 + 0xe * (box - 34);
}

static const struct design {
	u8 models[8];
	u32 (*slices)(void);
	enum pmuscope_unit cache_unit;
	struct pmuscope_unit_layout cache, arbiter;
} designs[] = {
	/* Haswell, Broadwell */
	{ { 0x3c, 0x45, 0x46, 0x3d, 0x47 },
	  early_client_slices,
	  PMUSCOPE_UNIT_CBOX,
	  { CLIENT(0x700, 0x706, 0x10, 44, 0x391) },
	  { CLIENT(0x3b2, 0x3b0, 0, 44, 0x391), .boxes = 1 } },
	/* Skylake to Comet Lake */
	{ { 0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 },
	  early_client_slices,
	  PMUSCOPE_UNIT_CBOX,
	  { CLIENT(0x700, 0x706, 0, 44, 0xe01), .box_offset = coffee_lake_offset },
	  { CLIENT(0x3b2, 0x3b0, 0, 44, 0xe01), .boxes = 1 } },
	/* Ice Lake, whose arbiter has only the second counter */
	{ { 0x7d, 0x7e, 0x9d },
	  client_slices,
	  PMUSCOPE_UNIT_CBOX,
	  { CLIENT(0x700, 0x702, 8, 44, 0xe01) },
	  { CLIENT(0x3b3, 0x3b1, 0, 44, 0xe01), .boxes = 1 } },
	/* Tiger Lake, Rocket Lake */
	{ { 0x8c, 0x8d, 0xa7 },
	  client_slices,
	  PMUSCOPE_UNIT_CBOX,
	  { CLIENT(0x700, 0x702, 8, 44, 0xe01) },
	  { CLIENT(0x3b2, 0x3b0, 0, 44, 0xe01), .boxes = 1 } },
	/* Alder Lake, Raptor Lake */
	{ { 0x97, 0x9a, 0xbe, 0xb7, 0xba, 0xbf },
	  client_slices,
	  PMUSCOPE_UNIT_CBOX,
	  { CLIENT(0x2000, 0x2002, 8, 44, 0x2ff0) },
	  { CLIENT(0x2fd0, 0x2fd2, 8, 44, 0x2ff0), .boxes = 2 } },
	/* Meteor Lake, Arrow Lake, Lunar Lake */
	{ { 0xaa, 0xac, 0xb5, 0xc5, 0xc6, 0xbd },
	  client_slices,
	  PMUSCOPE_UNIT_CBOX,
	  { CLIENT(0x2442, 0x2448, 0x10, 48, 0x240e) },
	  { CLIENT(0x2412, 0x2418, 0x10, 48, 0x240e), .boxes = 2 } },
	/* Skylake-SP to Cooper Lake */
	{ { 0x55 },
	  skylake_server_slices,
	  PMUSCOPE_UNIT_CHA,
	  { SERVER(0xe00, 0xe01, 0xe08), .config_bits = SERVER_BITS, .enable = ENABLE,
	    .box_freeze = BIT(8) } },
	/* Ice Lake-SP */
	{ { 0x6a, 0x6c },
	  ice_lake_server_slices,
	  PMUSCOPE_UNIT_CHA,
	  { SERVER(0xe00, 0xe01, 0xe08), .config_bits = SERVER_BITS | GENMASK_ULL(57, 32),
	    .enable = ENABLE, .box_freeze = BIT(8), .box_offset = ice_lake_server_offset } },
	/* Sapphire Rapids, Emerald Rapids */
	{ { 0x8f, 0xcf },
	  sapphire_rapids_slices,
	  PMUSCOPE_UNIT_CHA,
	  { SERVER(0x2000, 0x2002, 0x2008), .config_bits = SERVER_BITS | GENMASK_ULL(63, 32),
	    .box_freeze = BIT(0) } },
};

void pmuscope_uncore_find_intel(struct pmuscope_unit_layout units[PMUSCOPE_UNITS])
{
	for (const struct design *design = designs; design < designs + ARRAY_SIZE(designs);
	     design++) {
		if (boot_cpu_data.x86 != 6 || !boot_cpu_data.x86_model ||
		    !memchr(design->models, boot_cpu_data.x86_model, sizeof(design->models)))
			continue;
		units[design->cache_unit] = design->cache;
		units[design->cache_unit].boxes = design->slices();
		units[PMUSCOPE_UNIT_ARB] = design->arbiter;
		/* An odd address is that of a second counter. */
		if (design->arbiter.select % 2)
			units[PMUSCOPE_UNIT_ARB].counters = 1;
	}
}
