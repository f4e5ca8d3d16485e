// Package runner runs a user's handler as Lambda would: in processes of its own, each taking one call at a time
// over the runtime API.
package runner

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// maxInstances bounds the processes. Further calls wait for one.
const maxInstances = 32

// A Function is what the template says of a handler, and where its code is.
type Function struct {
	Name      string
	ARN       string
	Runtime   string
	Entry     string
	Source    string // a Go package, a folder or a zip
	MemoryMB  int
	Timeout   time.Duration
	Variables map[string]string
	Output    io.Writer // gets what the handler prints, from several goroutines
}

// A Runner starts instances of a function as calls need them, and replaces them when the code changes.
type Runner struct {
	function Function
	scratch  string
	slots    chan struct{}

	loading         sync.Mutex // held while the code is looked at or built
	watcher         watcher
	interpreterPath string

	mu        sync.Mutex
	version   *version
	instances map[*instance]bool // true while idle
	closed    bool
}

// Start prepares the code, and fails if this machine cannot run it.
func Start(function Function) (*Runner, error) {
	scratch, err := os.MkdirTemp("", "sandbox-handler")
	if err != nil {
		return nil, err
	}
	r := &Runner{
		function:  function,
		scratch:   scratch,
		slots:     make(chan struct{}, maxInstances),
		instances: map[*instance]bool{},
	}
	r.refresh()
	if err := r.version.failure; err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Invoke sends an event, and returns the handler's reply. Like Lambda, it cannot be cancelled.
func (r *Runner) Invoke(event []byte) ([]byte, error) {
	r.slots <- struct{}{}
	defer func() { <-r.slots }()
	r.refresh()
	worker, err := r.take()
	if err != nil {
		return nil, err
	}
	defer r.release(worker)
	return worker.invoke(event)
}

// refresh loads the code again if it has changed.
func (r *Runner) refresh() {
	r.loading.Lock()
	defer r.loading.Unlock()
	if r.version != nil && !r.watcher.changed() {
		return
	}
	if r.version != nil {
		_, _ = fmt.Fprintln(r.function.Output, "The handler's code has changed, and is loaded again.")
	}
	loaded := r.load()

	r.mu.Lock()
	defer r.mu.Unlock()
	old := r.version
	r.version = loaded
	for worker, idle := range r.instances {
		if idle {
			r.discard(worker)
		}
	}
	r.removeIfUnused(old)
}

// take returns an instance of the newest code.
func (r *Runner) take() (*instance, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, errors.New("the sandbox is stopping")
	}
	if r.version.failure != nil {
		return nil, r.version.failure
	}
	// The longest-lived one goes first, so that a lone caller keeps meeting the same warm state.
	var oldest *instance
	for worker, idle := range r.instances {
		switch {
		case !idle:
		case worker.hasExited():
			r.discard(worker)
		case oldest == nil || worker.started.Before(oldest.started):
			oldest = worker
		}
	}
	if oldest == nil {
		var err error
		if oldest, err = startInstance(r.function, r.version); err != nil {
			return nil, err
		}
	}
	r.instances[oldest] = false
	return oldest, nil
}

func (r *Runner) release(worker *instance) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || worker.version != r.version || worker.hasExited() {
		r.discard(worker)
	} else {
		r.instances[worker] = true
	}
}

func (r *Runner) discard(worker *instance) {
	worker.stop()
	delete(r.instances, worker)
	r.removeIfUnused(worker.version)
}

func (r *Runner) removeIfUnused(old *version) {
	if old == nil || old == r.version {
		return
	}
	for worker := range r.instances {
		if worker.version == old {
			return
		}
	}
	_ = os.RemoveAll(old.scratch) // Close tries again
}

// Close stops every instance.
func (r *Runner) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	for worker := range r.instances {
		r.discard(worker)
	}
	_ = os.RemoveAll(r.scratch) // it is among the system's temporary files
}
