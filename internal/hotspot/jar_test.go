package hotspot

import (
	"strings"
	"testing"
)

func TestJarAt(t *testing.T) {
	for command, want := range map[string]int{
		"java -jar app.jar":                             2,
		"/usr/bin/java -Xmx1g -cp lib -jar app.jar one": 5,
		"java Main -jar its-own.jar":                    0,
		"java -cp":                                      0,
		"java -jar":                                     0,
		"./app -jar its-own.jar":                        0,
		"":                                              0,
	} {
		if got := JarAt(strings.Fields(command)); got != want {
			t.Errorf("%s: %d, want %d", command, got, want)
		}
	}
}
