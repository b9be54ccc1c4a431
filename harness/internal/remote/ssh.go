package remote

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"leadfoot/harness/internal/experiment/trial"
)

//go:embed board.sh
var boardScript string

// boardCommand returns the script as one line that sh, bash, zsh, fish and csh all read alike.
func boardCommand() string {
	var commands []string
	for line := range strings.Lines(boardScript) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			commands = append(commands, line)
		}
	}
	return "sh -c '" + strings.Join(commands, "; ") + "'"
}

// An sshProcess is the one connection to the board.
type sshProcess struct {
	in  io.WriteCloser
	out *bufio.Reader
	// complaints is what ssh and the board's shell wrote to standard error. It is whole after close.
	complaints trial.Output
	// kill ends the process at once. close gives the board time to exit first, and returns how the process ended.
	kill  context.CancelFunc
	close func() error
}

// sshArguments returns the command line that reaches the board.
func sshArguments(o Options) ([]string, error) {
	if strings.HasPrefix(o.Destination, "-") || strings.TrimSpace(o.Destination) == "" {
		return nil, fmt.Errorf("--on %q does not name a board; write it as for ssh, such as pi@pi.local, "+
			"and give options of ssh with --ssh", o.Destination)
	}
	args, err := splitCommand(cmp.Or(o.SSH, "ssh"))
	if err != nil || len(args) == 0 {
		return nil, fmt.Errorf("--ssh %q is not a command; write it as in a shell, such as 'ssh -p 2222'", o.SSH)
	}
	if strings.TrimSuffix(filepath.Base(args[0]), ".exe") == "ssh" {
		args = append(args, "-T") // A terminal would alter the data. Other commands may not know the option.
	}
	if _, err := exec.LookPath(args[0]); err != nil {
		return nil, fmt.Errorf("%w; install OpenSSH's client, or name another command with --ssh", err)
	}
	return append(args, o.Destination, boardCommand()), nil
}

func startSSH(o Options) (*sshProcess, error) {
	args, err := sshArguments(o)
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(context.Background())
	p, cmd := &sshProcess{kill: kill}, sshCommand(ctx, args)
	// A lab's tool may say here that it waits for a board, or where to log in.
	cmd.Stderr, cmd.WaitDelay = io.MultiWriter(&p.complaints, o.Messages), time.Second
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err = errors.Join(inErr, outErr); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		kill()
		return nil, fmt.Errorf("starting %s: %w", args[0], err)
	}
	p.in, p.out = in, bufio.NewReader(out)
	p.close = sync.OnceValue(func() error {
		defer kill()
		defer time.AfterFunc(3*time.Second, kill).Stop()
		_ = in.Close() // Waiting tells whether the process failed.
		return cmd.Wait()
	})
	return p, nil
}

// marker starts each line of ours. A login script may print others.
const marker = "leadfoot-board:"

// hear returns the words of the board's next line, or nil if there will be none.
func (p *sshProcess) hear() []string {
	for {
		line, err := p.out.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil
		}
		if words := strings.Fields(string(line)); len(words) > 1 && words[0] == marker {
			return words[1:]
		}
	}
}

// sshFaults turns what OpenSSH says into a way out. The first match counts. HOST stands for the destination.
var sshFaults = []struct{ said, message string }{
	{"Could not resolve hostname", "no host is called HOST; check the name, " +
		"and that the board is switched on and in this network"},
	{"REMOTE HOST IDENTIFICATION HAS CHANGED", "the host key of HOST has changed, so nothing was sent to it. " +
		"If you have reinstalled the board, remove the old key with ssh-keygen -R. " +
		"If you have not, another machine may be answering in its place"},
	{"Host key verification failed", "ssh does not know the host key of HOST yet; " +
		"log in once with ssh, and check the key that it shows"},
	{"Permission denied (", "HOST refused your key; check the user's name, as in --on pi@pi.local, " +
		"and put your key on the board with ssh-copy-id"},
	{"Connection refused", "HOST takes no ssh connections on that port; " +
		"switch its ssh server on, with raspi-config on a Raspberry Pi"},
	{"ssh: connect to host", "HOST cannot be reached; check that it is switched on and in this network"},
}

// whyNoBoard explains a connection that ended before the board said anything.
func (p *sshProcess) whyNoBoard(host string) error {
	err := p.close()
	for _, fault := range sshFaults {
		if p.complained(fault.said) {
			return errors.New(strings.ReplaceAll(fault.message, "HOST", host))
		}
	}
	return fmt.Errorf("the connection to %s ended before a shell there answered (%w); "+
		"check that ssh can run a command on it", host, cmp.Or(err, io.EOF))
}

func (p *sshProcess) complained(of string) bool {
	return strings.Contains(string(p.complaints.Bytes()), of)
}
