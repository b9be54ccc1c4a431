package wakeup

// BatchLonger is for a main function whose events may come half a second late, and is called before
// [SlowMonitor]. Waking up is most of what observing costs, so this more than halves it. No reading
// is lost, and no time stamp changes.
func BatchLonger() { batching.Store(true) }
