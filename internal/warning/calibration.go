package warning

// Warnings about the fit of a calibration.
const (
	Backwards   Code = "backwards"
	Bend        Code = "bend"
	NotStraight Code = "not_straight"
	OneCurrent  Code = "one_current"
)
