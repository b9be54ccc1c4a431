package plaintext

import "testing"

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Terminal("größe 世界"), "größe 世界"},
		{Terminal("a\x1b[2J\nb\u202e\u009b"), `a\x1b[2J\nb\u202e\u009b`},
		{Terminal("a\x9bb"), "a\ufffdb"},
		{Cell("=1+1"), "'=1+1"},
		{Cell(" @SUM(A1)"), "' @SUM(A1)"},
		{Cell("\t=1"), `\t=1`},
		{Cell("a-b"), "a-b"},
		{Command([]string{"./app", "-n=3", "two words", "", "it's"}), `./app -n=3 'two words' '' it\'s`},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
