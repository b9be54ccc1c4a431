package run

import "context"

// recordLastIdle outlasts ctx, whose end may be what stopped the command. It ends only if the run is abandoned.
func (r *session) recordLastIdle(ctx context.Context) {
	select {
	case <-r.Abandoned:
		return
	default:
	}
	wanted, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	go func() {
		select {
		case <-r.Abandoned:
			cancel()
		case <-wanted.Done():
		}
	}()
	r.board.recordIdle(wanted)
}
