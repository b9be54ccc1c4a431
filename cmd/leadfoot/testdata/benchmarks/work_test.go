package work

import (
	"fmt"
	"os"
	"testing"
	"time"
)

func BenchmarkSteady(b *testing.B) {
	for i := 0; i < b.N; i++ {
		Sink = Steady(Sink)
	}
}

func BenchmarkChanged(b *testing.B) {
	for i := 0; i < b.N; i++ {
		Sink = Changed(Sink)
	}
}

// busy keeps a core at work for the time in SET_UP.
func busy() {
	d, _ := time.ParseDuration(os.Getenv("SET_UP"))
	for began := time.Now(); time.Since(began) < d; {
		Sink = checksum(Sink, steps)
	}
}

func BenchmarkSetUp(b *testing.B) {
	busy()
	b.ResetTimer()
	BenchmarkSteady(b)
}

// Each of these writes what its own timer says into the file in ELAPSED.
func BenchmarkTimer(b *testing.B) {
	if _, err := os.Stat("testdata/input.txt"); err != nil {
		b.Fatal(err)
	}
	run := func(name string, f func(*testing.B)) {
		b.Run(name, func(b *testing.B) {
			f(b)
			b.StopTimer()
			if log, err := os.OpenFile(os.Getenv("ELAPSED"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644); err == nil {
				fmt.Fprintln(log, b.Name(), b.N, b.Elapsed().Seconds())
				log.Close()
			}
		})
	}
	run("around", func(b *testing.B) {
		time.Sleep(30 * time.Millisecond)
		b.ResetTimer()
		BenchmarkSteady(b)
		b.StopTimer()
		time.Sleep(30 * time.Millisecond)
	})
	for _, stop := range []time.Duration{0, 5 * time.Millisecond} {
		run(fmt.Sprint("stops=", stop), func(b *testing.B) {
			for i := 0; i < b.N; i++ {
				b.StopTimer()
				time.Sleep(stop)
				b.StartTimer()
				Sink = mix(Sink, 100*steps)
			}
		})
	}
	run("parallel", func(b *testing.B) {
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				Steady(1)
			}
		})
	})
	run("prints/<b>a|`b`(@c", func(b *testing.B) {
		fmt.Print("BenchmarkFake 1 1 ns/op\nno end of line")
		for i := 0; i < b.N; i++ {
			garbage = make([]byte, 64<<10)
		}
	})
	if loop != nil {
		run("loop", loop)
	}
}

var (
	garbage []byte
	loop    func(*testing.B)
)
