package powerfile

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

// Each file has 41 rows, of 3 W for 20 steps and then 6 W, unless it is refused with the given words.
func TestKindsOfFile(t *testing.T) {
	watts := func(i int) float64 { return float64(3 + 3*min(1, i/21)) }
	total := func(i int) float64 { return float64(3*i + 3*max(0, i-20)) }
	at := func(i int, step time.Duration) time.Time {
		return time.Date(2026, 2, 27, 23, 40, 0, 0, time.UTC).Add(time.Duration(i) * step)
	}
	iso := func(i int) string { return at(i, time.Second).Format(time.RFC3339) }
	f := fmt.Sprintf
	for _, c := range []struct {
		name, header string
		row          func(i int) string
		opts         Options
		step         float64
		question     string
	}{
		{"tegrastats", "", func(i int) string {
			return f("%s RAM 1234/7620MB (lfb 5x4MB) "+
				"CPU [1%%@729,off] cpu@41.5C VDD_IN %.0fmW/4000mW VDD_SOC 900mW/900mW",
				at(i, time.Second).Format("01-02-2006 15:04:05"), 1e3*watts(i))
		}, Options{Power: Column{Name: "VDD_IN"}}, 1, ""},
		{"vcgencmd under a date", "", func(i int) string {
			return f("%s\n  VDD_CORE_A current(7)=%.2fA\n  VDD_CORE_V volt(15)=0.75V", iso(i), watts(i)/0.75)
		}, Options{}, 1, ""},
		{"an Arduino's monitor", "", func(i int) string {
			return f("Bus Voltage:   5.00 V\nShunt Voltage: 1.20 mV\nCurrent:       %.2f mA\n", 200*watts(i))
		}, Options{Rate: 1}, 1, ""},
		{"units that are left to guess", "", func(i int) string {
			return f("[%d.5] V: 5.0 V, I: %.0f mA", 1772618400+i, 200*watts(i))
		}, Options{}, 1, ""},
		{"InfluxDB", "", func(i int) string {
			return f("plug,room=lab power_w=%.0fi %d000000000", watts(i), 1772618400+i)
		},
			Options{}, 1, ""},
		{"nested JSON", "", func(i int) string {
			return f(`tele/plug {"Time":%q,"ENERGY":{"Power":%g,"Factor":0.5,"Voltage":231}}`, iso(i), watts(i))
		}, Options{}, 1, ""},
		{"two parts in JSON", "", func(i int) string {
			return f(`{"t_s":%d,"cpu":{"power_w":%g},"gpu":{"power_w":1}}`, i, watts(i))
		}, Options{}, 0, `"cpu.power_w", 3 "gpu.power_w"; choose one with --power-column`},
		{"channels in JSON", "", func(i int) string {
			return f(`{"t_s":%d,"rails":[{"name":"a","power_w":1},{"name":"b","power_w":%g}]}`, i, watts(i))
		}, Options{Channels: []string{"b"}}, 1, ""},
		{"sigrok's two channels", "", func(i int) string { return f("V1: 5.0 V DC\nI1: %.0f mA DC", 200*watts(i)) },
			Options{Rate: 1}, 1, ""},
		{"a quantity for each row", "time_s,name,value,unit", func(i int) string {
			return f("%d,fan,900,rpm\n%d,package,%.0f,mW", i, i, 1e3*watts(i))
		}, Options{Channels: []string{"package"}}, 1, ""},
		{"a Keithley", "Reading,Unit,Source,Unit,Sense,Relative Time", func(i int) string {
			return f("%.2f,Amp DC,5,Volt DC,2W,%.2f", watts(i)/5, float64(i)/4)
		}, Options{}, 0.25, ""},
		{"units after spaces", "time_s current voltage", func(i int) string {
			return f("%d %.0f mA 5 V", i, 200*watts(i))
		},
			Options{}, 1, ""},
		{"row names", `"time_s","power_w"`, func(i int) string {
			return f(`"%d",%.1f,%g`, i+1, float64(i)/2, watts(i))
		},
			Options{}, 0.5, ""},
		{"inputs A and B", "Time (s),A,B", func(i int) string {
			return f("%d,2.6,5", i)
		}, Options{Volts: 5}, 0, "--sensor"},
		{"an interval above", "Sample Interval (ms),250\nCurrent (A)", func(i int) string {
			return f("%g", watts(i)/5)
		},
			Options{Volts: 5}, 0.25, ""},
		{"a rate above", "# Sample rate: 1,000 Sa/s\nn,mW", func(i int) string { return f("%d,%g", i, 1e3*watts(i)) },
			Options{}, 0.001, ""},
		{"a counter that is misread once", "t_s,energy_j", func(i int) string {
			return f("%d,%g", i, (900+total(i))*float64(min(1, (i-10)*(i-10))))
		}, Options{}, 1, ""},
		{"a battery that runs down", "t_s,energy (mWs)", func(i int) string { return f("%d,%g", i, 1e6-1e3*total(i)) },
			Options{}, 1, ""},
		{"power and energy of different parts", "t_s,gpu_power_w,cpu_energy_j", func(i int) string {
			return f("%d,0.4,%g", i, total(i))
		}, Options{}, 0, `"cpu_energy_j" gives 4.5 W (--energy-column 3)`},
		{"energy that never falls back", "t_s,Wh", func(i int) string { return f("%d,%g", 3600*i, watts(i)) },
			Options{}, 0, "--energy counter or --energy row"},
		{"days apart", "Date,Time,W", func(i int) string {
			return f("%s,%g", at(i, 30*time.Hour).Format("02/01/2006,15:04"), watts(i))
		}, Options{}, 30 * 3600, ""},
		{"hours beyond a day", "Time,W", func(i int) string {
			return f("%d:00:00,%g", 80+i, watts(i))
		}, Options{}, 3600, ""},
		{"newest first", "time,W", func(i int) string { return f("%s,%g", iso(40-i), watts(40-i)) }, Options{}, 1, ""},
		{"two times that disagree", "t_s,cpu_time_s,W", func(i int) string { return f("%d,%g,3", i, float64(i)/2) },
			Options{}, 0, "choose one with --time-column"},
		{"a clock that is set", "time,W", func(i int) string { return f("%s,%g", iso(i+9000*min(1, i/10)), watts(i)) },
			Options{}, 0, "pass --rate 1 "},
		{"channels that nothing names", "t_s,W", func(i int) string { return f("%d,1\n%d,%g", i, i, watts(i)) },
			Options{}, 0, "--channel turn=1"},
		{"one of those channels", "t_s,W", func(i int) string { return f("%d,1\n%d,%g", i, i, watts(i)) },
			Options{Channels: []string{"turn=2"}}, 1, ""},
		{"a channel that misses a row", "t_s,line,W", func(i int) string {
			return f("%d,1,%g\n", i, watts(i)) + strings.Repeat(f("%d.1,2,1", i), min(1, (i-9)*(i-9)))
		}, Options{}, 0, "--channel 2=1"},
		{"MQTT topics", "", func(i int) string {
			return f("plug/a {\"t_s\":%d,\"w\":%g}\nplug/b {\"t_s\":%d.4,\"w\":1}", i, watts(i), i)
		}, Options{}, 0, "--channel plug/a"},
		{"labels before the names", "", func(i int) string {
			return f("%s cpu: load=1 power=%gW\n%[1]s gpu: load=2 power=1W", iso(i), watts(i))
		}, Options{}, 0, "--channel"},
		{"one of those labels", "", func(i int) string {
			return f("%s cpu: load=1 power=%gW\n%[1]s gpu: load=2 power=1W", iso(i), watts(i))
		}, Options{Channels: []string{"cpu load"}}, 1, ""},
		{"syslog, pasted from a page", "", func(i int) string {
			return f("%s\u00a0pi meter[7]:\u00a0power=%gW", at(i, time.Second).Format("2 Jan 2006 15:04:05"), watts(i))
		}, Options{}, 1, ""},
		{"phases that are no channels", "t_s,name,sample_id,W", func(i int) string {
			return f("%d,%s,%d,%g", i, []string{"warm-up", "run"}[i/21], i%4, watts(i))
		}, Options{}, 1, ""},
		{"one of a PMIC's rails", "", func(i int) string {
			return f("%s\n 3V3_SYS_A current(1)=%gA\n HDMI_A current(2)=0.1A\n"+
				" HDMI_V volt(3)=5.1V\n 3V3_SYS_V volt(4)=3.0V", iso(i), watts(i)/3)
		}, Options{Current: Column{Name: "3V3_SYS_A"}}, 1, ""},
		{"a total beside one rail", "t_s,CORE_A,CORE_V,total_W", func(i int) string {
			return f("%d,1,0.8,%g", i, watts(i))
		}, Options{}, 1, ""},
		{"the voltage of another rail", "t_s,VDD_CORE_A,EXT5V_V", func(i int) string { return f("%d,4,5.1", i) },
			Options{}, 0, "or --voltage-column"},
		{"a time for each series", "Time [ms],Load [%],Time [ms],Power [uW]", func(i int) string {
			return f("%d,7,%d,%.0f", 100*i, 250*i, 1e6*watts(i))
		}, Options{}, 0.25, ""},
		{"a fraction beside the clock", "Time,Fractional Seconds,W", func(i int) string {
			return f("%s,%.2f,%g", at(i, 1250*time.Millisecond).Format("15:04:05.00"), float64(i%4)/4, watts(i))
		}, Options{}, 1.25, ""},
		{"a total that stops at low loads", "t_s,V,A,W,Data+ (V),mWh", func(i int) string {
			return f("%d,5,%g,%g,0.6,%d", i, watts(i)/5, watts(i), max(0, i-20))
		}, Options{}, 1, ""},
		{"a slow oscilloscope", "X,CH1,Start,Increment\nSequence,Ampere,-5,2.5e-01", func(i int) string {
			return f("%d,%g", i, watts(i)/5)
		}, Options{Volts: 5}, 0.25, ""},
		{"one column under a setting", "Sample rate: 4 Hz\nW", func(i int) string { return f("%g", watts(i)) },
			Options{}, 0.25, ""},
		{"a rate above named values", "META samplerate: 4", func(i int) string { return f("P1: %g W", watts(i)) },
			Options{}, 0.25, ""},
		{"Python's dictionaries", "", func(i int) string { return f("{'t_s': %d, 'power_w': %g}", i, watts(i)) },
			Options{}, 1, ""},
		{"Python's lists", "time,W", func(i int) string { return f("['%s', '%g']", iso(i), watts(i)) },
			Options{}, 1, ""},
		{"an array of arrays", "[[", func(i int) string {
			return f(`{"t_s":%d,"w":%g}%c`, i, watts(i), ",]"[i/40])
		}, Options{}, 1, ""},
		{"a second capture", "t_s,W\n7,1\n8,1\n9,1\nt_s,mW", func(i int) string { return f("%d,%g", i, 1e3*watts(i)) },
			Options{FromLine: 6}, 1, ""},
	} {
		r, err := read(c.header+"\n"+rows(41, c.row), "", c.opts)
		if c.question != "" && !strings.Contains(fmt.Sprint(err), c.question) ||
			c.question == "" && (err != nil || math.Abs(r.EnergyJ/(180*c.step)-1) > 1e-4) {
			t.Errorf("%s: %+v, %v", c.name, r.Summary, err)
		}
	}
}

func TestClockThatIsSetBesideAnElapsedTime(t *testing.T) {
	began := time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)
	r, err := read("time (CET),uptime_ms,W\n"+rows(100, func(i int) string {
		at := began.Add(time.Duration(i)*100*time.Millisecond - time.Duration(1-min(1, i/30))*time.Hour)
		return fmt.Sprintf("%s,%d,3", at.Format("2006-01-02 15:04:05.000"), 100*i)
	}), "", Options{})
	if err != nil || r.codes() != "clock_stepped" || !r.Began.Time(time.UTC).Equal(began.Add(-time.Hour)) ||
		r.Length != 9900*time.Millisecond {
		t.Errorf("%+v, %v", r.Summary, err)
	}
}

func TestTimeWithoutAReadingIsAGap(t *testing.T) {
	for text, opts := range map[string]Options{
		"t_s,W\n0,2\n10,4\n12,unavailable\n17,2\n20,9\n":                        {Hold: HoldAfter},
		"t_s,J\n0,500\n5,510\n10,520\n12,528\n17,1\n18,3\n19,5\n19.5,6\n20,7\n": {EnergyKind: Counter},
	} {
		r, err := read(text, "", opts)
		if err != nil || len(r.gaps) != 1 || r.gaps[0].Start.Sub(Origin) != 12*time.Second ||
			r.gaps[0].End.Sub(Origin) != 17*time.Second || math.Abs(r.MeanW-34.0/15) > 1e-5 {
			t.Errorf("%q: %+v with the gaps %v, %v", text, r.Summary, r.gaps, err)
		}
	}
}

func TestOneDropoutIsAGapAndNoQuestion(t *testing.T) {
	r, err := read("t_s,W\n"+rows(100, func(i int) string {
		return fmt.Sprint(i+10*(i/50), ",", 3+3*float64(i%50/49)+float64(i%2)/100)
	}), "", Options{})
	if err != nil || r.codes() != "power_gaps" {
		t.Errorf("%+v, %v", r.Summary, err)
	}
}

func TestChannelThatComesLateIsNoticed(t *testing.T) {
	text := "t_ms,rail,W\n" + rows(headLines+10, func(i int) string { return fmt.Sprint(i, ",main,3") }) +
		rows(10, func(i int) string { return fmt.Sprint(headLines+10+i, ",usb,1") })
	if _, err := read(text, "", Options{}); !strings.Contains(fmt.Sprint(err), `["main" "usb"]`) {
		t.Error(err)
	}
	if r, err := read(text, "", Options{Channels: []string{"usb"}}); err != nil || r.Rows != 10 {
		t.Errorf("%+v, %v", r.Summary, err)
	}
}
