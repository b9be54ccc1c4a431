package result

// A FarmBoard is one of the boards that shared an experiment's rounds.
type FarmBoard struct {
	// Host is the board's name, and Rounds lists those that it ran.
	Host   string `json:"host"`
	Rounds []int  `json:"rounds"`
	// Arms has those that are compared with another.
	Arms []FarmArm `json:"arms"`
}

// A FarmArm is an arm's change of energy on one board.
type FarmArm struct {
	Name string `json:"name"`
	// Estimate is nil if no round counts. EnergyChange is nil too if there are too few for an interval.
	Estimate     *float64 `json:"estimate"`
	EnergyChange *Change  `json:"energy_change"`
}
