// Package ads1x15 drives Texas Instruments' ADS1115 and ADS1015 converters at
// their top rate, and simulates them.
package ads1x15

import (
	"errors"
	"fmt"
	"math"
	"time"

	"periph.io/x/conn/v3/i2c"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

const (
	regResult = iota
	regConfig
	regLow
	regHigh
)

// Fields of the config register.
const (
	configStart    = 1 << 15 // Written, starts one conversion; read, none is under way.
	inputShift     = 12
	rangeShift     = 9
	configSingle   = 1 << 8
	rateShift      = 5
	configNoAlert  = 3
	configAtReset  = 0x8583
	configTopSpeed = 1<<rangeShift | 7<<rateShift // ±4.096 V and the top rate.
)

// VoltsPerCount is one step of a result. The ADS1015 leaves the low four bits zero.
const VoltsPerCount = 4.096 / 32768

// The oscillator runs up to 10% fast or slow, and takes a moment to wake.
const (
	slowest = 1 / 0.9
	wakeUp  = 25 * time.Microsecond
)

// A Model is one of the two parts.
type Model struct {
	Name string
	// rates holds the conversions per second for each setting of the rate field.
	rates  [8]float64
	unused uint16 // Bits of a result that are always zero.
}

// The parts.
var (
	ADS1115 = Model{"ADS1115", [8]float64{8, 16, 32, 64, 128, 250, 475, 860}, 0}
	ADS1015 = Model{"ADS1015", [8]float64{128, 250, 490, 920, 1600, 2400, 3300, 3300}, 0xf}
)

func (m Model) period() time.Duration { return time.Duration(1e9 / m.rates[7]) }

// An Input is a setting of the multiplexer, and an index of [Inputs].
type Input uint16

// A0 is the first input that is read against ground. Those before it are pairs.
const A0 Input = 4

// Inputs names each [Input].
var Inputs = []string{"a0-a1", "a0-a3", "a1-a3", "a2-a3", "a0", "a1", "a2", "a3"}

// Opts says which chip to read, and how.
type Opts struct {
	Model Model
	Addr  uint16
	Input Input
	// Ready, if set, is wired to the ALERT/RDY pin.
	Ready Pin
	// Second, if set, is read in turn with Input and becomes Sample.Aux.
	Second *Input
}

// chip is what the ways of reading have in common.
type chip struct {
	device.Registers
	clock  device.Clock
	model  Model
	config uint16
	// atResult is set while the chip's pointer is known to be at the result.
	// Anywhere else, a bare read returns a believable voltage.
	atResult bool
	// quickest is the least time that a bare read has taken at the bus's present
	// speed, and quickestEver the same at any.
	quickest, quickestEver time.Duration
	// slowReads counts the reads in a row that took far longer, and slowRead is
	// the quickest of those. slowed is set until the change has been told.
	slowReads int
	slowRead  time.Duration
	slowed    bool
	// verifyAt is when the settings are next checked, and wasZero is set if the
	// last result was zero.
	verifyAt recording.Time
	wasZero  bool
}

// A reading is a result, which the chip latched between two instants.
type reading struct {
	code        int16
	from, until recording.Time
}

func (r reading) middle() float64 { return float64(r.from) + float64(r.until-r.from)/2 }

// New checks that the chip is what o says, and starts it. Samples are in counts
// of [VoltsPerCount]. The bus stays the caller's to close.
func New(bus i2c.Bus, clock device.Clock, o Opts) (device.Device, error) {
	c := &chip{
		Registers:    device.Registers{Bus: bus, Addr: o.Addr},
		clock:        clock,
		model:        o.Model,
		config:       configTopSpeed | uint16(o.Input)<<inputShift | configNoAlert,
		quickest:     time.Hour,
		quickestEver: time.Hour,
		verifyAt:     clock.Now().Add(time.Second),
	}
	before, err := c.Read(regConfig, 2)
	if err != nil {
		return nil, fmt.Errorf("%w; check the wiring, and the ADDR pin: at GND it gives addr=0x48, at VDD 0x49, "+
			"at SDA 0x4a, at SCL 0x4b", err)
	}
	// There is no ID register, but no other chip at these addresses keeps this word.
	if err := c.configure(); errors.Is(err, errConfigLost) {
		return nil, errors.Join(fmt.Errorf("the chip at %s is not an %s: it does not keep that part's settings; "+
			"check addr", c, o.Model.Name),
			c.Write(regConfig, uint16(before)))
	} else if err != nil {
		return nil, err
	}
	// A conversion under way ends with the settings that it began with.
	if before&configSingle == 0 || before&configStart == 0 {
		clock.SleepUntil(clock.Now().Add(time.Duration(slowest * 1e9 / ADS1115.rates[before>>rateShift&7])))
	}
	clock.SleepUntil(c.settled())
	d, err := c.start(o)
	if err != nil {
		_ = c.Close() // The first error is the one to tell.
		return nil, err
	}
	return d, nil
}

func (c *chip) start(o Opts) (device.Device, error) {
	if err := c.checkModel(); err != nil {
		return nil, err
	}
	switch {
	case o.Second != nil:
		return newPaired(c, o.Input, *o.Second)
	case o.Ready != nil:
		return newPinned(c, o.Ready)
	}
	return newPolled(c)
}

var errConfigLost = errors.New("the converter lost its settings, so it lost power or another program is using it")

func (c *chip) configure() error {
	c.atResult, c.wasZero = false, false
	if c.config&configNoAlert == 0 {
		// Thresholds in the wrong order turn ALERT into a pulse for each result.
		if err := errors.Join(c.Write(regHigh, 0x8000), c.Write(regLow, 0)); err != nil {
			return err
		}
	}
	if err := c.Write(regConfig, c.config); err != nil {
		return err
	}
	return c.verify()
}

func (c *chip) verify() error {
	c.atResult = false
	got, err := c.Read(regConfig, 2)
	if err == nil && uint16(got)&^configStart != c.config {
		return errConfigLost
	}
	return err
}

// audit checks the settings once a second, and when results turn to zero: a
// chip that has been reset answers as before, with zeros. It reports whether it
// used the bus.
func (c *chip) audit(r reading) (bool, error) {
	due := r.until >= c.verifyAt || r.code == 0 && !c.wasZero
	if c.wasZero = r.code == 0; !due {
		return false, nil
	}
	c.verifyAt = r.until.Add(time.Second)
	return true, c.verify()
}

// settled returns when results will follow settings that were written just now.
func (c *chip) settled() recording.Time {
	return c.clock.Now().Add(2 * longest(ADS1115))
}

// longest is the most time that one conversion takes.
func longest(m Model) time.Duration { return time.Duration(slowest * float64(m.period()+wakeUp)) }

// read fetches the latest result.
func (c *chip) read() (reading, error) {
	var word uint64
	var err error
	bare, before := c.atResult, c.clock.Now()
	if bare {
		word, err = c.Reread(2)
	} else {
		word, err = c.Read(regResult, 2)
	}
	after := c.clock.Now()
	if c.atResult = err == nil; err != nil {
		return reading{}, err
	}
	c.timeRead(after.Sub(before), bare)
	head := c.head()
	return reading{int16(word), before.Add(head), max(before.Add(head), after.Add(head-c.quickest))}, nil
}

// timeRead follows the speed of the bus, which on a Pi changes with the core
// clock. Without that, every read of a slower bus would pass for a held-up one.
func (c *chip) timeRead(took time.Duration, bare bool) {
	if bare {
		c.quickestEver = min(c.quickestEver, took)
	} else {
		took = took * 29 / 48 // The bits of a bare read, and of one that sets the pointer.
	}
	c.quickest = min(c.quickest, max(took, c.quickestEver))
	if took-c.quickest < max(c.quickest*3/10, c.model.period()/5) {
		c.slowReads = 0
		return
	}
	if c.slowReads++; c.slowReads == 1 || took < c.slowRead {
		c.slowRead = took
	}
	if c.slowReads == 16 {
		c.quickest, c.slowReads, c.slowed = c.slowRead, 0, true
	}
}

func (c *chip) tellIfSlowed(out device.Output) {
	if c.slowed {
		c.slowed = false
		device.WarnOfSlowBus(out)
	}
}

// head is how long a read runs before the chip latches its result: the address
// takes 10 of the 29 bits, and the kernel adds a little on either side.
func (c *chip) head() time.Duration { return c.quickest * 3 / 8 }

// checkModel tells the two parts apart by their low bits, since modules are
// often sold as the other one, and the rate would be wrong by 3.8 times.
func (c *chip) checkModel() error {
	var low uint16
	var last int16
	changes := 0
	for i := range 16 {
		c.clock.SleepUntil(c.clock.Now().Add(c.model.period()))
		r, err := c.read()
		if err != nil {
			return err
		}
		if r.code != math.MaxInt16 {
			low |= uint16(r.code) & ADS1015.unused
		}
		if i > 0 && r.code != last {
			changes++
		}
		last = r.code
	}
	switch {
	case low&c.model.unused != 0:
		return fmt.Errorf("the chip at %s gives 16-bit results, so it is an ADS1115 whatever its label says; "+
			"name it ads1115", c)
	case c.model.unused == 0 && low == 0 && changes >= 5:
		return fmt.Errorf("the chip at %s gives 12-bit results, so it is an ADS1015 whatever its label says; "+
			"name it ads1015", c)
	}
	return nil
}

// vague reports whether a read was held up for so long that it cannot be placed.
// On a USB bridge even the quickest takes several periods.
func (c *chip) vague(r reading) bool { return r.until.Sub(r.from) > max(c.model.period(), c.quickest) }

func (c *chip) describe(period, timingError time.Duration) recording.Meter {
	return recording.Meter{Name: c.model.Name, Scale: recording.Line{Gain: VoltsPerCount}, Period: period,
		TimingError: timingError}
}

func (c *chip) sample(code int16, end recording.Time, window time.Duration) recording.Sample {
	return recording.Sample{End: end, Window: window, Raw: int64(code), Clipped: c.clipped(code)}
}

func (c *chip) clipped(code int16) bool {
	return code == math.MinInt16 || uint16(code)|c.model.unused == math.MaxInt16
}

// Close powers the converter down.
func (c *chip) Close() error { return c.Write(regConfig, configAtReset&^configStart) }
