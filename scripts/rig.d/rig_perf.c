/*
 * Holds one disabled perf event, so that the kernel's perf hooks stay patched
 * into the scheduler. The guest's init says why.
 */
#include <linux/module.h>
#include <linux/perf_event.h>

static int __init hold(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.size = sizeof(attr),
		.disabled = 1,
	};

	return PTR_ERR_OR_ZERO(perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL));
}
module_init(hold);

MODULE_DESCRIPTION("Keeps perf's scheduler hooks on in the test rig");
MODULE_LICENSE("GPL");
