/*
 * I2C bus 1 of the test rig, with an INA226 at 0x40 and an ADS1115 at 0x48.
 * Tests set the chips' inputs and faults through the module's parameters.
 *
 * There is no timer. Before a transfer or a change of input, each chip catches
 * up with the clock, so a result is the input's exact mean over its conversion.
 */
#include <linux/i2c.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/random.h>
#include <linux/tick.h>

static DEFINE_MUTEX(lock);

static int ain0_uv, ain1_uv, ain2_uv, ain3_uv;
static int ads_noise_uv; /* uniform, up to this much either way */
static int ads_slow_ppm; /* the oscillator's error */
static int ads_12bit;    /* be an ADS1015 */
static int shunt_nv, bus_uv;
static int shunt_noise_nv;
static int ads_absent, ina_absent; /* unplugged: no answer, and registers lost */
static int fail_next;              /* transfers that are to fail */
static int one_message;            /* refuse repeated starts, as an early CP2112 does */
static int transfers;

/* What a full load of every CPU adds to AIN0 and to the shunt, and how late. */
static int ain0_load_uv, shunt_load_nv, load_lag_us;
static s64 load_ppm; /* the load since the last catch-up, as the chips see it */

/* The CPUs' mean idle time so far, at each of the latest catch-ups. */
#define HISTORY 4096
static struct moment { s64 at_us, idle_us; } history[HISTORY];
static unsigned int moments;

static s64 idle_until(s64 at_us)
{
	const struct moment *before = &history[(moments - 1) % HISTORY], *after = before;
	unsigned int back;

	for (back = 2; before->at_us > at_us && back <= min_t(unsigned int, moments, HISTORY); back++) {
		after = before;
		before = &history[(moments - back) % HISTORY];
	}
	if (after->at_us == before->at_us)
		return before->idle_us;
	return before->idle_us + (after->idle_us - before->idle_us) * (at_us - before->at_us) /
				 (after->at_us - before->at_us);
}

static void follow_load(s64 now_us)
{
	s64 last_us = history[(moments - 1) % HISTORY].at_us, idle_us = 0;
	int cpu;

	if ((!ain0_load_uv && !shunt_load_nv) || now_us == last_us)
		return;
	for_each_online_cpu(cpu)
		idle_us += get_cpu_idle_time_us(cpu, NULL);
	history[moments++ % HISTORY] = (struct moment){ now_us, idle_us / num_online_cpus() };
	idle_us = idle_until(now_us - load_lag_us) - idle_until(last_us - load_lag_us);
	load_ppm = clamp_t(s64, 1000000 - idle_us * 1000000 / (now_us - last_us), 0, 1000000);
}

/* A converter averages two inputs over back-to-back windows. */
struct converter {
	bool busy;
	s64 period_us, end_us, seen_us, sum[2];
};

static void start(struct converter *c, s64 at_us, s64 period_us)
{
	*c = (struct converter){ true, period_us, at_us + period_us, at_us };
}

/* integrate reports whether the conversion ended by now, and then its means. */
static bool integrate(struct converter *c, s64 now_us, const s64 in[2], s64 mean[2])
{
	s64 until = min(now_us, c->end_us);
	int i;

	if (!c->busy)
		return false;
	for (i = 0; i < 2; i++) {
		c->sum[i] += in[i] * (until - c->seen_us);
		mean[i] = c->sum[i] / c->period_us;
	}
	c->seen_us = until;
	c->busy = now_us < c->end_us;
	return !c->busy;
}

/* resume starts the next conversion, passing over those that nobody can read. */
static void resume(struct converter *c, s64 now_us, s64 period_us)
{
	s64 unread = max_t(s64, (now_us - c->end_us) / period_us - 1, 0);

	start(c, c->end_us + unread * period_us, period_us);
}

static s64 noise(int most)
{
	return most > 0 ? (s64)(get_random_u32() % (2 * most + 1)) - most : 0;
}

static s64 quantise(s64 value, s64 step, s64 low, s64 high)
{
	return clamp(DIV_ROUND_CLOSEST(value, step), low, high);
}

enum { ADS_RESULT, ADS_CONFIG, ADS_LOW, ADS_HIGH };
#define ADS_START 0x8000
#define ADS_SINGLE 0x0100

static struct {
	u8 pointer;
	u16 reg[4];
	u16 active; /* a conversion under way keeps the settings that it began with */
	struct converter adc;
} ads;

static void ads_reset(void)
{
	ads = (typeof(ads)){ .reg = { 0, 0x0583, 0x8000, 0x7fff } };
}

static s64 ads_period_us(void)
{
	static const int rate[2][8] = {
		{ 8, 16, 32, 64, 128, 250, 475, 860 },
		{ 128, 250, 490, 920, 1600, 2400, 3300, 3300 },
	};

	return max(1, (1000000 + ads_slow_ppm) / rate[!!ads_12bit][ads.active >> 5 & 7]);
}

static void ads_advance(s64 now_us)
{
	static const int full_scale_mv[] = { 6144, 4096, 2048, 1024, 512, 256, 256, 256 };

	for (;;) {
		const int a0_uv = ain0_uv + ain0_load_uv * load_ppm / 1000000;
		const int mux[] = { a0_uv - ain1_uv, a0_uv - ain3_uv, ain1_uv - ain3_uv,
				    ain2_uv - ain3_uv, a0_uv, ain1_uv, ain2_uv, ain3_uv };
		s64 in[2] = { mux[ads.active >> 12 & 7] }, uv[2];
		s64 codes = ads_12bit ? 2048 : 32768;

		if (!integrate(&ads.adc, now_us, in, uv))
			return;
		uv[0] += noise(ads_noise_uv);
		ads.reg[ADS_RESULT] = quantise(uv[0] * codes, full_scale_mv[ads.active >> 9 & 7] * 1000,
					       -codes, codes - 1) * (32768 / codes);
		if (ads.reg[ADS_CONFIG] & ADS_SINGLE)
			return;
		ads.active = ads.reg[ADS_CONFIG];
		resume(&ads.adc, now_us, ads_period_us());
	}
}

static u16 ads_read(void)
{
	int reg = ads.pointer & 3;

	return ads.reg[reg] | (reg == ADS_CONFIG && !ads.adc.busy ? ADS_START : 0);
}

static void ads_write(u16 value, s64 now_us)
{
	int reg = ads.pointer & 3;

	if (reg == ADS_LOW || reg == ADS_HIGH)
		ads.reg[reg] = value;
	if (reg != ADS_CONFIG)
		return;
	ads.reg[reg] = value & ~ADS_START;
	if (!ads.adc.busy && (value & ADS_START || !(value & ADS_SINGLE))) {
		ads.active = value;
		start(&ads.adc, now_us, ads_period_us());
	}
}

enum { INA_CONFIG, INA_SHUNT, INA_BUS, INA_POWER, INA_CURRENT, INA_CALIBRATION, INA_MASK, INA_LIMIT };
#define INA_RESET 0x8000
#define INA_SHUNT_ON 1
#define INA_BUS_ON 2
#define INA_CONTINUOUS 4
#define INA_READY 8
#define INA_OVERFLOW 4

static struct {
	u8 pointer;
	u16 reg[8];
	struct converter adc;
} ina;

/* ina_configure abandons the conversion under way, as the chip does. */
static void ina_configure(u16 config, s64 now_us)
{
	static const int us[] = { 140, 204, 332, 588, 1100, 2116, 4156, 8244 };
	static const int averages[] = { 1, 4, 16, 64, 128, 256, 512, 1024 };
	s64 period = (config & INA_SHUNT_ON ? us[config >> 3 & 7] : 0) +
		     (config & INA_BUS_ON ? us[config >> 6 & 7] : 0);

	ina.reg[INA_CONFIG] = 0x4000 | (config & 0x0fff);
	ina.adc.busy = false;
	if (period) {
		ina.reg[INA_MASK] &= ~INA_READY;
		start(&ina.adc, now_us, period * averages[config >> 9 & 7]);
	}
}

static void ina_reset(s64 now_us)
{
	memset(&ina, 0, sizeof(ina));
	ina_configure(0x4127, now_us);
}

static void ina_advance(s64 now_us)
{
	s64 in[2] = { shunt_nv + shunt_load_nv * load_ppm / 1000000, bus_uv }, mean[2], amps, fitted;
	u16 *reg = ina.reg;

	while (integrate(&ina.adc, now_us, in, mean)) {
		if (reg[INA_CONFIG] & INA_SHUNT_ON)
			reg[INA_SHUNT] = quantise(mean[0] + noise(shunt_noise_nv), 2500, S16_MIN, S16_MAX);
		if (reg[INA_CONFIG] & INA_BUS_ON)
			reg[INA_BUS] = quantise(mean[1], 1250, 0, S16_MAX);
		amps = (s64)(s16)reg[INA_SHUNT] * reg[INA_CALIBRATION] / 2048;
		fitted = clamp_t(s64, amps, S16_MIN, S16_MAX);
		reg[INA_CURRENT] = fitted;
		reg[INA_POWER] = abs(fitted) * reg[INA_BUS] / 20000;
		reg[INA_MASK] = (reg[INA_MASK] & ~INA_OVERFLOW) | INA_READY | (fitted != amps ? INA_OVERFLOW : 0);
		if (reg[INA_CONFIG] & INA_CONTINUOUS)
			resume(&ina.adc, now_us, ina.adc.period_us);
	}
}

static u16 ina_read(void)
{
	u16 value;

	if (ina.pointer >= ARRAY_SIZE(ina.reg))
		return ina.pointer == 0xfe ? 0x5449 : ina.pointer == 0xff ? 0x2260 : 0;
	value = ina.reg[ina.pointer];
	if (ina.pointer == INA_MASK)
		ina.reg[INA_MASK] &= ~INA_READY;
	return value;
}

static void ina_write(u16 value, s64 now_us)
{
	switch (ina.pointer) {
	case INA_CONFIG:
		if (value & INA_RESET)
			ina_reset(now_us);
		else
			ina_configure(value, now_us);
		break;
	case INA_CALIBRATION:
		ina.reg[INA_CALIBRATION] = value & 0x7fff;
		break;
	case INA_MASK:
		ina.reg[INA_MASK] = (value & 0xfc03) | (ina.reg[INA_MASK] & 0x001c);
		break;
	case INA_LIMIT:
		ina.reg[INA_LIMIT] = value;
		break;
	}
}

static s64 catch_up(void)
{
	s64 now_us = ktime_to_us(ktime_get());

	if (ads_absent)
		ads_reset();
	if (ina_absent)
		ina_reset(now_us);
	follow_load(now_us);
	ads_advance(now_us);
	ina_advance(now_us);
	return now_us;
}

/* Both chips take a register pointer, then big-endian words. */
static int message(struct i2c_msg *m, s64 now_us)
{
	bool is_ads = m->addr == 0x48 && !ads_absent;
	int i;

	if (!is_ads && (m->addr != 0x40 || ina_absent))
		return -ENXIO;
	if (m->flags & I2C_M_RD) {
		u16 value = is_ads ? ads_read() : ina_read();

		for (i = 0; i < m->len; i++)
			m->buf[i] = i == 0 ? value >> 8 : i == 1 ? value : 0xff;
		return 0;
	}
	if (m->len >= 1)
		*(is_ads ? &ads.pointer : &ina.pointer) = m->buf[0];
	if (m->len >= 3)
		(is_ads ? ads_write : ina_write)(m->buf[1] << 8 | m->buf[2], now_us);
	return 0;
}

static int transfer(struct i2c_adapter *adapter, struct i2c_msg *messages, int count)
{
	int i, err = 0;
	s64 now_us;

	if (one_message && count > 1)
		return -EOPNOTSUPP;
	mutex_lock(&lock);
	now_us = catch_up();
	transfers++;
	if (fail_next > 0) {
		fail_next--;
		err = -EREMOTEIO;
	}
	for (i = 0; i < count && !err; i++)
		err = message(&messages[i], now_us);
	mutex_unlock(&lock);
	return err ?: count;
}

static int set_parameter(const char *text, const struct kernel_param *parameter)
{
	int err;

	mutex_lock(&lock);
	catch_up();
	err = param_set_int(text, parameter);
	catch_up();
	mutex_unlock(&lock);
	return err;
}

static const struct kernel_param_ops parameter_ops = { .set = set_parameter, .get = param_get_int };
#define PARAMETER(name) module_param_cb(name, &parameter_ops, &name, 0644)
PARAMETER(ain0_uv);
PARAMETER(ain1_uv);
PARAMETER(ain2_uv);
PARAMETER(ain3_uv);
PARAMETER(ads_noise_uv);
PARAMETER(ads_slow_ppm);
PARAMETER(ads_12bit);
PARAMETER(ads_absent);
PARAMETER(shunt_nv);
PARAMETER(shunt_noise_nv);
PARAMETER(bus_uv);
PARAMETER(ina_absent);
PARAMETER(fail_next);
PARAMETER(one_message);
PARAMETER(transfers);
PARAMETER(ain0_load_uv);
PARAMETER(shunt_load_nv);
PARAMETER(load_lag_us);

static u32 functionality(struct i2c_adapter *adapter)
{
	return I2C_FUNC_I2C | I2C_FUNC_SMBUS_EMUL;
}

static const struct i2c_algorithm algorithm = { .master_xfer = transfer, .functionality = functionality };
static struct i2c_adapter adapter = { .owner = THIS_MODULE, .algo = &algorithm, .nr = 1, .name = "rig" };

static int __init rig_chips_init(void)
{
	ads_reset();
	ina_reset(ktime_to_us(ktime_get()));
	return i2c_add_numbered_adapter(&adapter);
}
module_init(rig_chips_init);

MODULE_DESCRIPTION("Emulated power meters for Leadfoot's test rig");
MODULE_LICENSE("GPL"); /* The kernel offers ktime_get to no other modules. */
