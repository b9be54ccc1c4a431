package governor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"leadfoot/boards"
	"leadfoot/governor/internal/cpufreq"
	"leadfoot/governor/internal/undo"
	"leadfoot/internal/caller"
	"leadfoot/internal/linux/journal"
	"leadfoot/internal/linux/selfexec"
	"leadfoot/recording"
)

const keeperRole = "keeper"

func init() { selfexec.Handle(keeperRole, keeperMain) }

// loadable are the kernel's governors that may be modules. The kernel lists a module
// only once it is loaded, and loads it when its name is written.
var loadable = []string{"performance", "powersave", "ondemand", "conservative"}

// A Switch holds the board's lock while all domains run under a kernel's governor of the
// user's choice. It outlasts each [Governor] of a run, so that the readings of the idle
// board are made under that choice too.
type Switch struct {
	tree cpufreq.Tree
	lock *os.File
	// restored is set if a killed run had left settings changed.
	restored bool
	// keeper puts the board back when its standard input is closed, on purpose or by
	// our death. It is nil if nothing was changed.
	keeper *exec.Cmd
	stdin  io.Closer
}

// CheckSwitch names what would keep [StartSwitch] from working, and changes nothing.
func CheckSwitch(root, name string, domains []recording.Domain) error {
	tree, err := openTree(root)
	if err != nil {
		return err
	}
	if len(domains) == 0 {
		return fmt.Errorf("this machine has no cpufreq, so it has no governor %q; "+
			"use a board with cpufreq, or --board sim:pi4", name)
	}
	if name == viaUserspace {
		return errors.New("the kernel's governor userspace picks no frequency by itself; " +
			"use the policy always:F,via=userspace")
	}
	for _, d := range domains {
		listed := strings.Fields(tree.Text(tree.Domain(d.ID), "scaling_available_governors"))
		if name != d.Governor && !slices.Contains(listed, name) && !slices.Contains(loadable, name) {
			choices := slices.Concat(listed, loadable)
			choices = slices.DeleteFunc(choices, func(s string) bool { return s == viaUserspace })
			slices.Sort(choices)
			return fmt.Errorf("the kernel has no governor %q for domain %d; choose from %s",
				name, d.ID, strings.Join(slices.Compact(choices), ", "))
		}
	}
	return nil
}

// StartSwitch gives every domain that is online the kernel's governor of this name, until
// [Switch.Stop]. Pass the switch to [Prepare], which needs its lock.
func StartSwitch(root, name string) (*Switch, error) {
	tree, err := openTree(root)
	if err != nil {
		return nil, err
	}
	s := &Switch{tree: tree}
	if s.lock, err = undo.Lock(tree, lockTimeout); err == nil {
		if err = s.start(name); err != nil {
			err = errors.Join(err, s.Stop())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("choosing the kernel's governor %s: %w", name, withAdvice(err))
	}
	return s, nil
}

func (s *Switch) start(name string) error {
	restored, err := undo.RestoreAll(s.tree)
	if err != nil {
		return err
	}
	s.restored = len(restored) > 0
	domains, err := boards.Domains(s.tree.Root)
	if err != nil {
		return err
	}
	offline := s.tree.Offline()
	// One that has this governor already is left alone, and so keeps its settings. Under
	// userspace the caller sets the speed, so that must be noted.
	domains = slices.DeleteFunc(domains, func(d recording.Domain) bool {
		return d.Governor == name && name != viaUserspace || slices.Contains(offline, d.ID)
	})
	if len(domains) == 0 {
		return nil
	}
	if err := s.saveJournal(domains, name); err != nil {
		return err
	}
	if err := s.startKeeper(); err != nil {
		return err
	}
	for _, d := range domains {
		if err := s.tree.Sub(s.tree.Domain(d.ID)).Write(cpufreq.Governor, name); errors.Is(err, unix.EINVAL) {
			return fmt.Errorf(`domain %d does not have it; run "modprobe cpufreq_%s", or choose another`, d.ID, name)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// saveJournal notes the governors first. Their settings exist again only once they are back.
func (s *Switch) saveJournal(domains []recording.Domain, name string) error {
	j := undo.SwitchJournal(s.tree)
	var settings []string
	for _, d := range domains {
		dir := s.tree.Domain(d.ID)
		j.Settings = append(j.Settings,
			journal.Setting{Path: filepath.Join(dir, cpufreq.Governor), Value: d.Governor, Ours: name})
		if settings = append(settings, s.tree.Tunables(d.ID, d.Governor)...); d.Governor == viaUserspace {
			settings = append(settings, filepath.Join(dir, cpufreq.SetSpeed))
		}
	}
	slices.Sort(settings)
	for _, path := range slices.Compact(settings) {
		if err := j.Note(path); err != nil {
			return err
		}
	}
	return j.Save()
}

func (s *Switch) startKeeper() (err error) {
	cmd := selfexec.Command(keeperRole, s.tree.Root)
	cmd.Env, cmd.ExtraFiles = caller.Environ(), []*os.File{s.lock}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if s.stdin, err = cmd.StdinPipe(); err != nil {
		return err
	}
	ready, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	s.keeper = cmd
	_, err = io.Copy(io.Discard, ready) // Its start is then not in the meter's reading.
	return err
}

func keeperMain(args []string) int {
	signal.Ignore(selfexec.Signals...)
	_ = os.Stdout.Close()                // This says that it is ready.
	_, _ = io.Copy(io.Discard, os.Stdin) // An error, too, means that the harness is gone.
	tree, err := openTree(args[0])
	if err == nil {
		_, err = undo.RestoreSwitch(tree)
	}
	if err != nil {
		return 1 // The journal stays, for "leadfoot restore".
	}
	return 0
}

// Stop puts the kernel's governors and their settings back, and releases the lock.
func (s *Switch) Stop() error {
	_, err := undo.RestoreSwitch(s.tree)
	if s.keeper != nil {
		// It goes last, in case we are killed meanwhile. It may have been stopped, so it is killed.
		_, _ = s.keeper.Process.Kill(), s.keeper.Wait()
	}
	return errors.Join(err, s.lock.Close())
}
