package secret

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
)

// In these commands a credential stands between « and ».
var withCredentials = []string{
	`app --password=«hunter2» -v`,
	`app --password «hunter2» -v`,
	`app -v --password '«two words»' input`,
	`app --password="«two words»" input`,
	`app '--password=«two words»' input`,
	`app --password=«a\&b=c»`,
	`app --password «-Xy9»`,
	`app --password1=«hunter2» postgres://u:«123/ab»@host amqp://u:«2024?ab»@host`,
	`app -token «abc» --api-key «def» --apiKey=«ghi» -db.pass «jkl» --client_secret «mno»`,
	`env PGPASSWORD=«hunter2» MYSQL_PWD=«x1» STRIPE_KEY=«x2» AWS_SECRET_ACCESS_KEY=«/x+3» psql`,
	`sh -c 'PGPASSWORD=«hunter2» psql shop'`,
	`app postgres://me:«hunter2»@db:5432/shop`,
	`app --db=postgres://me@corp:«p@ss/w:rd»@db/shop redis://:«hunter2»@cache`,
	`app http://a:80/,http://me:«hunter2»@b/`,
	`app https://token:«hunter2»@host/x`,
	`app -dsn 'me:«p@ss/word»@tcp(db:3306)/shop' me:«hunter2»@/shop me:«hunter2»@db:5432`,
	`psql "host=db password=«hunter2»" -c "select 1"`,
	`psql "host=db password='«two words»' user=me"`,
	`app 'Server=db;Pwd=«hunter2»;User Id=me'`,
	`curl 'http://h/?a=1&access_token=«abc»&b=2' 'http://h/?key=«abc»'`,
	`curl -H 'Authorization: Bearer «abc.def»' http://h/`,
	`curl -H "authorization: Basic «bWU6cHc=»" -H 'X-Api-Key: «abc»' -H 'Cookie: «a=1; b=2»' http://h/`,
	`hey -H PRIVATE-TOKEN:«abc» http://h/`,
	`app --header 'X-Upstream: bearer «abc»'`,
	`curl -u me:«hunter2» http://h/`,
	`curl -sSu 'me:«two words»' --proxy-user=me:«x1» -ume:«x2» -b «id=x3» http://h/`,
	`curl -d '{"user":"me","password":"«a \"b»","n":1}' http://h/`,
	`curl -d "{\"apiKey\": \"«abc»\", \"n\": 1}" http://h/`,
	`mysql -u me -p«hunter2» shop`,
	`redis-cli -h cache -a «hunter2» ping`,
	`sshpass -p «hunter2» ssh -p 22 host`,
	`app «ghp_` + strings.Repeat("a1", 18) + `» «AKIA` + strings.Repeat("A1", 8) + `»`,
	`app «eyJhbGciOiJub25lIn0.eyJzdWIiOiJtZSJ9.c2ln»`,
	`git clone https://«0123456789abcdef0123»@host/repo`,
}

var ordinary = []string{
	`app --token-file /run/token -p 8080 --max-tokens 5 --password-stdin`,
	`app --no-password shop --auth=none --use-token input --password --verbose`,
	`env GOGC=400 GODEBUG=gctrace=1,madvdontneed=1 PWD=/home/me app --sort-key name --bypass cache`,
	`go test -run TestToken -bench=Password ./auth ./token`,
	`curl http://auth:8080/users/me@example.org ssh://git@host/repo git@host:repo`,
	`docker run -u 1000:1000 -p 80:80 auth:latest image:1.2@sha256:abcdef`,
	`go run example.org/tool@v1.2.3 -a localhost:8080 -addr localhost:http`,
	`mysql -u me -p shop`,
	`curl -H "Authorization: Bearer $TOKEN" -H 'Accept: text/html' http://h/`,
	`app '' task-runner-with-a-very-long-name`,
}

func forms(marked string) (plain, masked string) {
	for i, part := range strings.Split(strings.ReplaceAll(marked, "»", "«"), "«") {
		plain += part
		if i%2 == 1 {
			part = Masked
		}
		masked += part
	}
	return plain, masked
}

func TestOnlyCredentialsAreMasked(t *testing.T) {
	words := func(command string) []string {
		args, err := shellquote.Split(command)
		if err != nil {
			t.Fatal(err)
		}
		return args
	}
	for _, marked := range slices.Concat(withCredentials, ordinary) {
		plain, want := forms(marked)
		for _, command := range []string{plain, want} {
			if got := Mask(command); got != want {
				t.Errorf("Mask(%s)\n got %s\nwant %s", command, got, want)
			}
			for _, c := range [][2][]string{
				{words(command), words(want)}, {{"sh", "-c", command}, {"sh", "-c", want}},
			} {
				if got := MaskArgs(c[0]); !slices.Equal(got, c[1]) {
					t.Errorf("MaskArgs(%q)\n got %q\nwant %q", c[0], got, c[1])
				}
			}
		}
	}
}

func TestMaskArgsLeavesItsInputAlone(t *testing.T) {
	args := []string{"TOKEN=two words", "a\x00b"}
	if got := MaskArgs(args); !slices.Equal(got, []string{"TOKEN=***", `a\x00b`}) || args[0] != "TOKEN=two words" {
		t.Errorf("got %q from %q", got, args)
	}
	if got := MaskArgs(nil); got != nil {
		t.Errorf("got %q from no arguments", got)
	}
}

func TestALongValueIsReadOnce(t *testing.T) {
	text := strings.Repeat("token=", 5000)
	if found := assignments(text); len(found) > 50 || Mask(text) != "token=***" {
		t.Errorf("%d values were read, and gave %.40s", len(found), Mask(text))
	}
}

func TestMaskingTwiceChangesNothing(t *testing.T) {
	parts := []string{
		"--password", "token", "=", " ", " ", `"`, "'", `\`, ":", "@", "://", "me", "x9", "&", ";", "-u", "Bearer", "/",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		args := make([]string, 1+random.IntN(3))
		for i := range args {
			for range random.IntN(10) {
				args[i] += parts[random.IntN(len(parts))]
			}
		}
		if once := Mask(args[0]); Mask(once) != once {
			t.Fatalf("%q became %q and then %q", args[0], once, Mask(once))
		}
		if once := MaskArgs(args); !slices.Equal(MaskArgs(once), once) {
			t.Fatalf("%q became %q and then %q", args, once, MaskArgs(once))
		}
	}
}
