package warning

// Warnings about the ranking of the functions that allocate.
const (
	AllocatorsFewSamples Code = "allocators_few_samples"
)
