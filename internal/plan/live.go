package plan

// Live describes trials that are blocks in a running process.
type Live struct {
	// BlockS is the length of a block. It is zero if a block lasts as long as the load.
	BlockS float64 `json:"block_s,omitempty"`
	// An arm's variables are written into the runtime, or given to the shell command Switch.
	WriteRuntime bool   `json:"write_runtime,omitempty"`
	Switch       string `json:"switch,omitempty"`
}
