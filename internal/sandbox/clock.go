package sandbox

import (
	"context"
	"sync"
	"time"
)

// A Clock is the sandbox's time. It follows the real one until a test moves or stops it.
type Clock struct {
	mu      sync.Mutex
	ahead   time.Duration
	stopped time.Time

	schedule *schedule // nil if the templates have no upkeep
}

// Now returns the sandbox's time.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped.IsZero() {
		return time.Now().Add(c.ahead)
	}
	return c.stopped.Add(c.ahead)
}

// Advance moves the clock forward, and runs upkeep if that has come due.
func (c *Clock) Advance(by time.Duration) {
	c.Skip(by)
	c.schedule.runIfDue(context.Background())
}

// Skip only moves the clock. It is for code that would otherwise wait.
func (c *Clock) Skip(by time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ahead += by
}

// Stop makes time pass only through Advance.
func (c *Clock) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped.IsZero() {
		c.stopped = time.Now()
	}
}

func (c *Clock) isStopped() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.stopped.IsZero()
}
