package probe

import "github.com/cilium/ebpf/asm"

// A process timer charges a goroutine for the clock of whichever thread runs it.
// BPF cannot read a thread's CPU clock without the kernel's type information,
// so it keeps one from the scheduler's tracepoint.

// findThread points rState at this thread's state, or goes to missing.
func (c *compiler) findThread(missing string) {
	c.add(asm.FnGetCurrentTask.Call())
	c.store(stackTask, asm.R0)
	c.find(c.threads, stackTask, missing)
}

// threadClock loads into R0 the clock of the thread in rState. If the thread
// loses its CPU between the two readings that this takes, it reads again.
func (c *compiler) threadClock() {
	steady := c.label()
	c.add(
		asm.LoadMem(rKept, rState, threadOff, asm.DWord), asm.FnKtimeGetNs.Call(),
		asm.LoadMem(asm.R1, rState, threadOff, asm.DWord), asm.JEq.Reg(asm.R1, rKept, steady),
		asm.Mov.Reg(rKept, asm.R1), asm.FnKtimeGetNs.Call(),
	)
	c.mark(steady)
	c.add(asm.Sub.Reg(asm.R0, rKept))
}

// resume starts charging this thread's clock to the timer.
func (c *compiler) resume() {
	found, missing, done := c.label(), c.label(), c.label()
	c.findThread(missing)
	c.add(asm.Ja.Label(found))
	c.mark(missing)
	c.add(asm.Mov.Imm(asm.R0, 0))
	for _, field := range []int16{threadOff, threadOffSince, threadCharging} {
		c.store(stackState+field, asm.R0)
	}
	c.onMap(asm.FnMapUpdateElem, c.threads, stackTask)
	c.find(c.threads, stackTask, done)
	c.mark(found)
	c.threadClock()
	c.add(asm.StoreMem(rState, threadCharging, asm.R0, asm.DWord))
	c.mark(done)
}

// suspend adds what this thread has run up to the timer, if anything.
func (c *compiler) suspend() {
	done := c.label()
	c.findThread(done)
	c.add(asm.LoadMem(asm.R1, rState, threadCharging, asm.DWord), asm.JEq.Imm(asm.R1, 0, done))
	c.threadClock()
	c.add(asm.LoadMem(asm.R1, rState, threadCharging, asm.DWord), asm.Sub.Reg(asm.R0, asm.R1),
		asm.JSLE.Imm(asm.R0, 0, done))
	c.total(wordCounters, asm.R0)
	c.add(asm.Mov.Imm(asm.R0, 0), asm.StoreMem(rState, threadCharging, asm.R0, asm.DWord))
	c.mark(done)
}

// compileSwitch compiles the program for sched_switch(preempt, prev, next). It
// runs at every switch on the machine, and knows only threads that have been
// under the timer.
func (c compiler) compileSwitch() asm.Instructions {
	const prev, next = 8, 16
	arriving, end := c.label(), c.label()
	task := func(argument int16, missing string) {
		c.add(asm.LoadMem(asm.R0, rContext, argument, asm.DWord))
		c.store(stackTask, asm.R0)
		c.find(c.threads, stackTask, missing)
		c.add(asm.FnKtimeGetNs.Call())
	}
	c.add(asm.Mov.Reg(rContext, asm.R1))
	task(prev, arriving)
	c.add(asm.StoreMem(rState, threadOffSince, asm.R0, asm.DWord))
	c.mark(arriving)
	task(next, end)
	c.add(
		asm.LoadMem(asm.R1, rState, threadOffSince, asm.DWord), asm.JEq.Imm(asm.R1, 0, end),
		asm.Sub.Reg(asm.R0, asm.R1), asm.LoadMem(asm.R1, rState, threadOff, asm.DWord), asm.Add.Reg(asm.R0, asm.R1),
		asm.StoreMem(rState, threadOff, asm.R0, asm.DWord),
	)
	return c.finish(end)
}
