// Package goruntime knows the settings of the Go runtime, and works on any operating system.
// Use [Settings] to read what an environment asks for, and what a program had.
// The packages below it read Go executables and give their cycles.
package goruntime

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"leadfoot/internal/runtimes/setting"
	"leadfoot/recording"
)

// Settings lists the settings of Go's collector.
var Settings = []setting.Setting{
	{
		Variable: "GOGC", Asked: askedPercent, Remedy: remedy("GOGC", "debug.SetGCPercent"), Paces: true,
		InForce: func(s recording.Settings) string { return percentText(s.GCPercent) },
	},
	{
		Variable: "GOMEMLIMIT", Asked: askedLimit, Remedy: remedy("GOMEMLIMIT", "debug.SetMemoryLimit"), Paces: true,
		InForce: func(s recording.Settings) string { return limitText(s.MemoryLimitBytes) },
	},
	{
		Variable: "GOMAXPROCS", Asked: askedProcs, Remedy: remedy("GOMAXPROCS", "runtime.GOMAXPROCS"),
		InForce: func(s recording.Settings) string { return procsText(s.Procs) },
	},
}

func remedy(variable, function string) string {
	return fmt.Sprintf("Look for a start script that sets %s, or for a call of %s", variable, function)
}

func askedPercent(text string) string {
	percent, err := strconv.Atoi(text)
	switch {
	case text == "off":
		return text
	case err != nil:
		return "100"
	}
	return percentText(percent)
}

func percentText(percent int) string {
	if percent < 0 {
		return "off"
	}
	return strconv.Itoa(percent)
}

var limitUnits = []string{"B", "KiB", "MiB", "GiB", "TiB"}

func askedLimit(text string) string {
	digits := strings.TrimRight(text, "KMGTiB")
	count, _ := strconv.ParseInt(digits, 10, 64) // What is left is "off" or empty: no limit.
	return limitText(count << (10 * max(slices.Index(limitUnits, text[len(digits):]), 0)))
}

func limitText(bytes int64) string {
	if bytes <= 0 || bytes == math.MaxInt64 {
		return "off"
	}
	unit := 0
	for ; bytes%1024 == 0 && unit < len(limitUnits)-1; unit++ {
		bytes /= 1024
	}
	return fmt.Sprint(bytes, limitUnits[unit])
}

func askedProcs(text string) string {
	procs, _ := strconv.Atoi(text) // The default depends on the machine, and is not known.
	return procsText(procs)
}

func procsText(procs int) string {
	if procs <= 0 {
		return ""
	}
	return strconv.Itoa(procs)
}
