package result

// A Program is one member of a suite, with the figures of its own runs.
type Program struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
	// Basis, GCCost, Best and Arms are as in an [Experiment] of this program alone.
	Basis  Basis      `json:"basis"`
	GCCost *SweepCost `json:"gc_cost"`
	Best   string     `json:"best"`
	Arms   []Arm      `json:"arms"`
}

// A Method says with what an experiment's runs were made. Each list has every value that a run had, in the order
// in which they were first seen. It is empty if the recordings do not say.
type Method struct {
	Leadfoot []string `json:"leadfoot"`
	Go       []string `json:"go"`
	// Kernel and CPU are those that ran the program. For a simulated board they are the host's.
	Kernel      []string `json:"kernel"`
	CPU         []string `json:"cpu"`
	Board       []string `json:"board"`
	Meter       []string `json:"meter"`
	Calibration []string `json:"calibration"`
	// Governor is the kernel's.
	Governor []string `json:"governor"`
	// Inputs has the digest of each pinned file or folder, by its path.
	Inputs map[string]string `json:"inputs,omitempty"`
	// Runtimes has the versions of other runtimes than Go's, such as "Java 17.0.15".
	Runtimes []string `json:"runtimes,omitempty"`
	// RuntimeName is as in [Origin], for the first run that had a collector.
	RuntimeName *string `json:"-"`
}

// Overall returns the arm's comparison with the experiment's baseline, whatever it is otherwise compared with.
func (a *Arm) Overall() *Comparison {
	if a.VersusBaseline != nil {
		return a.VersusBaseline
	}
	return &a.Comparison
}
