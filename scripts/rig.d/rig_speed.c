/*
 * While this module is loaded, CPU 0 works more slowly at a lower frequency, as
 * a real CPU does. A timer takes away the share of its time that the frequency
 * lacks. Without the module, the guest is a board that ignores every cap.
 */
#include <linux/cpufreq.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/smp.h>

#define PERIOD_US 500

static struct hrtimer timer;

/* Unlike udelay, this seldom reads the clock, which is slow to emulate. */
static void spin(unsigned int us)
{
	ktime_t end = ktime_add_us(ktime_get(), us);
	int i;

	while (ktime_before(ktime_get(), end))
		for (i = 0; i < 1000; i++)
			barrier();
}

static enum hrtimer_restart take_time(struct hrtimer *t)
{
	struct cpufreq_policy *policy = cpufreq_cpu_get_raw(0);

	if (policy && !is_idle_task(current))
		spin(PERIOD_US - PERIOD_US * policy->cur / policy->cpuinfo.max_freq);
	hrtimer_forward_now(t, PERIOD_US * NSEC_PER_USEC);
	return HRTIMER_RESTART;
}

static void start(void *unused)
{
	hrtimer_start(&timer, PERIOD_US * NSEC_PER_USEC, HRTIMER_MODE_REL_PINNED);
}

static int __init rig_speed_init(void)
{
	hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED);
	timer.function = take_time;
	return smp_call_function_single(0, start, NULL, 1);
}
module_init(rig_speed_init);

static void __exit rig_speed_exit(void)
{
	hrtimer_cancel(&timer);
}
module_exit(rig_speed_exit);

MODULE_DESCRIPTION("Makes CPU 0 of Leadfoot's test rig obey its frequency");
MODULE_LICENSE("GPL"); /* The kernel offers hrtimers to no other modules. */
