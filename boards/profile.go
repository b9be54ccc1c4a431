package boards

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"leadfoot/internal/boardfile"
	"leadfoot/internal/caller"
	"leadfoot/internal/text/textfile"
)

// A profile is what a profile's file holds, with the file's name.
type profile struct {
	boardfile.Profile
	name string
}

//go:embed profiles/*.toml
var embedded embed.FS

var builtIn = sync.OnceValues(func() ([]profile, error) { return readProfiles(embedded, "profiles", "") })

// allProfiles returns the user's profiles, from the boards folder among their
// settings, and then the built-in ones that those do not replace.
func allProfiles() ([]profile, error) {
	var profiles []profile
	// Someone without a home has no profiles of their own.
	if dir, err := caller.ConfigDir(); err == nil {
		err = caller.Do(func() (err error) { profiles, err = readProfiles(os.DirFS(dir), "boards", dir); return err })
		if err != nil {
			return nil, err
		}
	}
	ours, err := builtIn()
	for _, p := range ours {
		if !slices.ContainsFunc(profiles, func(q profile) bool { return q.name == p.name }) {
			profiles = append(profiles, p)
		}
	}
	return profiles, err
}

// readProfiles reads the profiles in dir. Errors show files as under origin.
func readProfiles(files fs.FS, dir, origin string) ([]profile, error) {
	paths, err := fs.Glob(files, dir+"/[^.]*.toml")
	if err != nil {
		return nil, err
	}
	var profiles []profile
	for _, path := range paths {
		p := profile{name: strings.TrimSuffix(filepath.Base(path), ".toml")}
		data, err := fs.ReadFile(files, path)
		if err == nil {
			data, err = textfile.ReadAll(bytes.NewReader(data))
		}
		if err == nil {
			p.Profile, err = boardfile.Parse(data)
		}
		if err != nil {
			return nil, fmt.Errorf("board profile %s: %w; correct or remove the file (docs/boards.md lists the keys)",
				filepath.Join(origin, path), err)
		}
		profiles = append(profiles, p)
	}
	return profiles, nil
}
