package warning

// Warnings about the program and how it was started.
const (
	NotGo              Code = "not_go"
	GoCommand          Code = "go_command"
	NotHeld            Code = "not_held"
	PrivilegesWithheld Code = "privileges_withheld"
	StderrAmbiguous    Code = "stderr_ambiguous"
	WrapperFollowed    Code = "wrapper_followed"
	WrapperLeft        Code = "wrapper_left"
	ProgramFailed      Code = "program_failed"
	ProgramSignalled   Code = "program_signalled"
	ProgramExited      Code = "program_exited"
	ProgramReplaced    Code = "program_replaced"
	OtherGoProcesses   Code = "other_go_processes"
	FirstProcessOnly   Code = "first_process_only"
	PolicyOneProcess   Code = "policy_one_process"
)
