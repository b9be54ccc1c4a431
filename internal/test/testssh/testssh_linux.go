// Package testssh gives tests a real sshd on loopback, with keys and a configuration of its own, as a board.
package testssh

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"leadfoot/internal/test/testenv"
)

const sshd = "/usr/sbin/sshd"

// Host is the destination that a [Server]'s configuration knows.
const Host = "board"

// Options says what kind of board a server plays.
type Options struct {
	// Under is a command that sshd is started by, such as unshare.
	Under []string
	// Env holds KEY=VALUE settings for each login.
	Env []string
	// Leadfoot, unless empty, is an executable of which the board has a copy already. That saves a second.
	Leadfoot string
	// DelayOut and DelayBack, if they are set, say how long to hold each write to the board and from it.
	DelayOut, DelayBack func() time.Duration
}

// A Server takes logins until the test ends.
type Server struct {
	// Dir holds its files. Home is the folder that a login has as HOME.
	Dir, Home string
	// Config is the client's configuration, and SSH the command line that uses it.
	Config, SSH string

	tb testing.TB
}

// Start starts a server that lets the test's own user in.
func Start(tb testing.TB, o Options) *Server {
	tb.Helper()
	if _, err := os.Stat(sshd); err != nil {
		testenv.Unavailable(tb, "it needs sshd, of Debian's openssh-server")
	}
	s := &Server{Dir: tb.TempDir(), tb: tb}
	s.Home, s.Config = filepath.Join(s.Dir, "home"), filepath.Join(s.Dir, "ssh_config")
	s.SSH = shellquote.Join("ssh", "-F", s.Config)
	s.must(os.Mkdir(s.Home, 0o755))
	if o.Leadfoot != "" {
		s.addCopy(o.Leadfoot)
	}
	if os.Geteuid() == 0 {
		s.must(os.MkdirAll("/run/sshd", 0o755)) // It stays empty, but sshd as root does not start without it.
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	s.must(err)
	me, err := user.Current()
	s.must(err)
	s.Write("known_hosts", Host+" "+s.NewKey("host_key"))
	s.Write("authorized_keys", s.NewKey("user_key"))
	s.Write("ssh_config", fmt.Sprintf(clientConfig, s.Dir, listener.Addr().(*net.TCPAddr).Port, me.Username))
	env := append([]string{"HOME=" + s.Home, "LF_TEST_BOARD=" + s.Dir, "GORACE=atexit_sleep_ms=0"}, o.Env...)
	s.Write("sshd_config", fmt.Sprintf(serverConfig, s.Dir, `"`+strings.Join(env, `" "`)+`"`))

	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			serving.Go(func() { s.serve(conn, o) })
		}
	})
	tb.Cleanup(func() {
		s.must(listener.Close())
		serving.Wait()
	})
	return s
}

// The quickest key exchange saves most of the time of a login.
const (
	clientConfig = `Host ` + Host + `
	HostName 127.0.0.1
	Port %[2]d
	HostKeyAlias ` + Host + `
Host *
	User %[3]s
	IdentityFile "%[1]s/user_key"
	IdentitiesOnly yes
	IdentityAgent none
	UserKnownHostsFile "%[1]s/known_hosts"
	GlobalKnownHostsFile none
	BatchMode yes
	KexAlgorithms curve25519-sha256
`
	serverConfig = `HostKey "%[1]s/host_key"
AuthorizedKeysFile "%[1]s/authorized_keys"
AuthenticationMethods publickey
StrictModes no
UsePAM no
PermitUserRC no
SetEnv %[2]s
`
)

// serve runs sshd as inetd would, so that no port can be lost between choosing and using it.
func (s *Server) serve(conn *net.TCPConn, o Options) {
	defer conn.Close() //nolint:errcheck // The client may be gone.
	args := slices.Concat(o.Under, []string{sshd, "-i", "-E", s.Path("log"), "-f", s.Path("sshd_config")})
	cmd := exec.CommandContext(s.tb.Context(), args[0], args[1:]...)
	if o.DelayOut != nil {
		cmd.Stdin, cmd.Stdout = lateReader{conn, o.DelayOut}, lateWriter{conn, o.DelayBack}
		cmd.WaitDelay = time.Second
	} else {
		socket, err := conn.File()
		if err != nil {
			s.tb.Error(err)
			return
		}
		defer socket.Close() //nolint:errcheck // It is a copy.
		cmd.Stdin, cmd.Stdout = socket, socket
	}
	_ = cmd.Run() // It reports a client that left as a failure.
}

type lateReader struct {
	io.Reader
	delay func() time.Duration
}

func (r lateReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	time.Sleep(r.delay())
	return n, err
}

type lateWriter struct {
	io.Writer
	delay func() time.Duration
}

func (w lateWriter) Write(p []byte) (int, error) {
	time.Sleep(w.delay())
	return w.Writer.Write(p)
}

// Copies returns the folder in which Leadfoot keeps its files on the board.
func (s *Server) Copies() string { return filepath.Join(s.Home, ".cache", "leadfoot", "copies") }

func (s *Server) addCopy(leadfoot string) {
	content, err := os.ReadFile(leadfoot)
	s.must(err)
	dir := filepath.Join(s.Copies(), fmt.Sprintf("%x", sha256.Sum256(content)))
	s.must(os.MkdirAll(dir, 0o755))
	// Another process writes it, since a fork of ours with the file open would make it "text file busy".
	s.must(exec.Command("cp", leadfoot, filepath.Join(dir, "leadfoot")).Run())
}

// Path returns the path of one of the server's files.
func (s *Server) Path(name string) string { return filepath.Join(s.Dir, name) }

// Write replaces one of the server's files, such as known_hosts or authorized_keys.
func (s *Server) Write(name, text string) {
	s.tb.Helper()
	s.must(os.WriteFile(s.Path(name), []byte(text), 0o644))
}

// NewKey makes a pair of keys, and returns the public one.
func (s *Server) NewKey(name string) string {
	s.tb.Helper()
	s.must(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", s.Path(name)).Run())
	public, err := os.ReadFile(s.Path(name + ".pub"))
	s.must(err)
	return string(public)
}

// Processes returns the command lines of all that logins have started and that still runs. It finds them by their
// environment, or by a program in Home for Leadfoot's helpers, which have none.
func (s *Server) Processes() (found []string) {
	folders, _ := filepath.Glob("/proc/[0-9]*") // The pattern is valid.
	for _, folder := range folders {
		// A process may end at any time.
		env, _ := os.ReadFile(folder + "/environ")
		program, _ := os.Readlink(folder + "/exe")
		command, _ := os.ReadFile(folder + "/cmdline")
		if strings.Contains(string(env), "LF_TEST_BOARD="+s.Dir+"\x00") || strings.HasPrefix(program, s.Home) {
			found = append(found, filepath.Base(folder)+" "+strconv.Quote(fmt.Sprintf("%.60s", command)))
		}
	}
	return found
}

func (s *Server) must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}
