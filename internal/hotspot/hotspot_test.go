package hotspot

import (
	"strings"
	"testing"

	"leadfoot/internal/runtimes/setting"
)

func TestOptionsGoWhereTheyWin(t *testing.T) {
	for _, c := range []struct{ command, want, wantEnv string }{
		{"java -Xmx1g -jar app.jar -x", "java -Xmx1g -Xms64m -Xmx64m -jar app.jar -x", "A=1"},
		{"/jdk/bin/java -cp lib Main -cp", "/jdk/bin/java -cp lib -Xms64m -Xmx64m Main -cp", "A=1"},
		{"java -p mods --module=a/b", "java -p mods -Xms64m -Xmx64m --module=a/b", "A=1"},
		{"javac A.java", "javac A.java -J-Xms64m -J-Xmx64m", "A=1"},
		{"java @arguments", "java @arguments", "A=1 _JAVA_OPTIONS=-Xms64m -Xmx64m"},
		{"./start.sh", "./start.sh", "A=1 _JAVA_OPTIONS=-Xms64m -Xmx64m"},
	} {
		command, env, err := Apply(strings.Fields(c.command), []string{"java-heap=64m", "A=1"},
			func() bool { return strings.Contains(c.command, "java") })
		if err != nil || strings.Join(command, " ") != c.want || strings.Join(env, " ") != c.wantEnv {
			t.Errorf("%s became %q with %q, %v", c.command, command, env, err)
		}
	}
}

func TestAVariableKeepsTheUsersOptionsAndSpaces(t *testing.T) {
	_, env, err := Apply([]string{"sh"}, []string{"_JAVA_OPTIONS=-Da=1", `java-options='-Db=c d'`},
		func() bool { return false })
	if err != nil || len(env) != 1 || env[0] != "_JAVA_OPTIONS=-Da=1 '-Db=c d'" {
		t.Errorf("%q, %v", env, err)
	}
}

func TestSettingsThatAJVMWouldRefuseAreErrors(t *testing.T) {
	for _, entry := range []string{
		"java-gc=CMS", "java-heap=64", "java-heap=64MiB", "java-heap=999999999999999g", "java-options=Xmn1m",
	} {
		key, value, _ := strings.Cut(entry, "=")
		if options, err := Options(key, value); err == nil || !strings.Contains(err.Error(), entry) {
			t.Errorf("%s gives %q, %v", entry, options, err)
		}
	}
}

func TestAdviceFollowsTheEvidence(t *testing.T) {
	g1 := map[string]string{CollectorKey: G1, HeapKey: "6g"}
	for want, e := range map[string]setting.Evidence{
		"own work":                        {Negligible: true, ForcedShare: 1},
		"-XX:+DisableExplicitGC":          {ForcedShare: 0.6, InForce: g1},
		"-Xms256m -Xmx256m":               {CapacityBytes: 100 << 20, InForce: g1},
		"--sweep java-gc=Serial,Parallel": {CapacityBytes: 2 << 30, InForce: g1},
	} {
		if got := Advise(e); !strings.Contains(got, want) {
			t.Errorf("%+v gives %q, want %q", e, got, want)
		}
	}
}
