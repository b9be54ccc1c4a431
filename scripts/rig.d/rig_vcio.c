/*
 * A Raspberry Pi's firmware mailbox: /dev/vcio, and /dev/vcio_gencmd, which takes only text
 * commands. The guest does not load it, so that only the tests that ask for it are on a Pi.
 *
 * As in Raspberry Pi's driver, the ioctl takes a message that starts with its size, the tags
 * are answered in place, and one lock lets in one message at a time. The firmware's CPU is
 * the guest's first domain. Tests set its state and faults through the module's parameters.
 */
#include <linux/cpufreq.h>
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/ktime.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#define PROPERTY _IOWR(100, 0, char *)
#define PROPERTY_32 _IOWR(100, 0, u32)
#define REPLIED 0x80000000u
#define TAG_THROTTLED 0x00030046
#define TAG_MEASURED_CLOCK 0x00030047
#define TAG_COMMAND 0x00030080
#define ARM_CLOCK 3

#define PARAMETER(name, value) static int name = value; module_param(name, int, 0644)
PARAMETER(flags, 0);        /* of throttling and under-voltage */
PARAMETER(lowest_khz, 0);   /* the clock goes no lower, whatever is asked */
PARAMETER(highest_khz, 0);  /* nor higher, unless this is zero */
PARAMETER(change_us, 0);    /* the clock follows so long after the driver has returned */
PARAMETER(uv_per_mhz, 100); /* the voltage is 0.75 V and this */
PARAMETER(core_ma, 2000);
PARAMETER(has_pmic, 1);
PARAMETER(has_commands, 1); /* older firmware takes no text */

static DEFINE_MUTEX(mailbox);
static DEFINE_SPINLOCK(clock_lock);
static unsigned int old_khz, new_khz;
static ktime_t changed;

static int note_change(struct notifier_block *block, unsigned long stage, void *data)
{
	struct cpufreq_freqs *change = data;

	if (stage == CPUFREQ_POSTCHANGE && cpumask_test_cpu(0, change->policy->related_cpus)) {
		spin_lock(&clock_lock);
		old_khz = change->old;
		new_khz = change->new;
		changed = ktime_get();
		spin_unlock(&clock_lock);
	}
	return NOTIFY_OK;
}
static struct notifier_block on_change = { .notifier_call = note_change };

static int clock_khz(void)
{
	int khz;

	spin_lock(&clock_lock);
	khz = ktime_us_delta(ktime_get(), changed) < change_us ? old_khz : new_khz;
	spin_unlock(&clock_lock);
	khz = max(khz, lowest_khz);
	return highest_khz ? min(khz, highest_khz) : khz;
}

/* The firmware counts pulses for a millisecond, and is a little off the table. */
static u32 measure_hertz(void)
{
	udelay(1000);
	return clock_khz() * 1000u + 345728;
}

/* The rails draw 0.33 W and 0.8 V times core_ma. The supply has no current. */
static void read_pmic(char *text, size_t size)
{
	msleep(23);
	scnprintf(text, size,
		  "   3V3_SYS_A current(1)=0.10000000A\n  VDD_CORE_A current(7)=%d.%03d00000A\n"
		  "   3V3_SYS_V volt(9)=3.30000000V\n  VDD_CORE_V volt(15)=0.80000000V\n"
		  "     EXT5V_V volt(24)=5.10000000V\n      BATT_V volt(25)=0.00000000V\n",
		  core_ma / 1000, core_ma % 1000);
}

/* command replaces the text with its reply, and returns the error's number. */
static u32 command(char *text, size_t size)
{
	int uv = 750000 + clock_khz() / 1000 * uv_per_mhz;

	text[size - 1] = 0;
	if (!strcmp(text, "get_throttled")) {
		scnprintf(text, size, "throttled=0x%x", flags);
	} else if (!strcmp(text, "measure_clock arm")) {
		scnprintf(text, size, "frequency(0)=%u", measure_hertz());
	} else if (!strcmp(text, "measure_volts core")) {
		scnprintf(text, size, "volt=%d.%04dV", uv / 1000000, uv % 1000000 / 100);
	} else if (!strcmp(text, "pmic_read_adc") && has_pmic) {
		read_pmic(text, size);
	} else {
		scnprintf(text, size, "error=1 error_msg=\"Command not registered\"");
		return -1;
	}
	return 0;
}

/* A tag is its number, the size of its value, its status, and the value. An unknown one is left as it is. */
static void answer(u32 *tag)
{
	u32 size = tag[1], *value = tag + 3;

	if (tag[0] == TAG_COMMAND && size > 4 && has_commands) {
		value[0] = command((char *)(value + 1), size - 4);
	} else if (tag[0] == TAG_THROTTLED && size >= 4) {
		u32 clear = value[0];

		value[0] = flags;
		flags &= ~(clear << 16);
	} else if (tag[0] == TAG_MEASURED_CLOCK && size >= 8) {
		value[1] = value[0] == ARM_CLOCK ? measure_hertz() : 0;
	} else {
		return;
	}
	tag[2] = REPLIED | size;
}

static struct miscdevice commands_device;

static long exchange(struct file *file, void __user *user)
{
	u32 size, at, *words;
	long err = 0;

	if (copy_from_user(&size, user, sizeof(size)))
		return -EFAULT;
	if (size < 12 || size % 4 || size > 65536)
		return -EINVAL;
	words = memdup_user(user, size);
	if (IS_ERR(words))
		return PTR_ERR(words);
	mutex_lock(&mailbox);
	/* The last word is for the end tag. */
	for (at = 2; !err && at < size / 4 - 1 && words[at];) {
		if (at + 4 > size / 4 || words[at + 1] > size - 4 * (at + 4))
			err = -EINVAL;
		else if (file->private_data == &commands_device && words[at] != TAG_COMMAND)
			err = -EPERM;
		else {
			answer(words + at);
			at += 3 + DIV_ROUND_UP(words[at + 1], 4);
		}
	}
	mutex_unlock(&mailbox);
	words[1] = REPLIED;
	if (!err && copy_to_user(user, words, size))
		err = -EFAULT;
	kfree(words);
	return err;
}

static long ioctl_64(struct file *file, unsigned int request, unsigned long message)
{
	return request == PROPERTY ? exchange(file, (void __user *)message) : -EINVAL;
}

static long ioctl_32(struct file *file, unsigned int request, unsigned long message)
{
	return request == PROPERTY_32 ? exchange(file, (void __user *)message) : -EINVAL;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE, .unlocked_ioctl = ioctl_64, .compat_ioctl = ioctl_32,
};
static struct miscdevice all_device = { .minor = MISC_DYNAMIC_MINOR, .name = "vcio", .fops = &operations };
static struct miscdevice commands_device = {
	.minor = MISC_DYNAMIC_MINOR, .name = "vcio_gencmd", .fops = &operations,
};

static void rig_vcio_exit(void)
{
	misc_deregister(&commands_device);
	misc_deregister(&all_device);
	cpufreq_unregister_notifier(&on_change, CPUFREQ_TRANSITION_NOTIFIER);
}
module_exit(rig_vcio_exit);

static int __init rig_vcio_init(void)
{
	int err = cpufreq_register_notifier(&on_change, CPUFREQ_TRANSITION_NOTIFIER);

	if (err)
		return err;
	old_khz = new_khz = cpufreq_quick_get(0);
	err = misc_register(&all_device);
	if (!err && (err = misc_register(&commands_device)))
		misc_deregister(&all_device);
	if (err)
		cpufreq_unregister_notifier(&on_change, CPUFREQ_TRANSITION_NOTIFIER);
	return err;
}
module_init(rig_vcio_init);

MODULE_DESCRIPTION("An emulated Raspberry Pi firmware for Leadfoot's test rig");
MODULE_LICENSE("GPL"); /* The kernel offers ktime_get to no other modules. */
