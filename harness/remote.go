package harness

import (
	"context"

	"leadfoot/harness/internal/remote"
)

type (
	// RemoteOptions says how to reach a board over ssh.
	RemoteOptions = remote.Options
	// A Remote is a connection to such a board. Its methods Run, Check, DryRun and Doctor do there what the
	// functions of those names do here. It can also be an [Experiment]'s On.
	Remote = remote.Link
	// A Platform says what a board's programs must be built for.
	Platform = remote.Platform
	// A RemoteError is a fault of the connection or of the board, and not of what was asked for.
	RemoteError = remote.Error
)

// Connect logs in to a board and starts a copy of the running executable there, or else a build of the same version
// for that board. It works on any system. The caller closes the connection.
func Connect(ctx context.Context, o RemoteOptions) (*Remote, error) { return remote.Connect(ctx, o) }
