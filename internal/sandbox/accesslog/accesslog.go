// Package accesslog keeps the sandbox's access log: in a file if one is wanted, and for CloudWatch Logs' API.
package accesslog

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"prices-api/internal/sandbox/faults"
)

const (
	// kept is the least number of entries that the API can still give. The file gets them all.
	kept     = 25_000
	pageSize = 1000
)

// A Log is the stage's log group.
type Log struct {
	mu      sync.Mutex
	file    io.Writer
	events  []event
	dropped int
	failed  func(error)
}

type event struct {
	Timestamp int64  `json:"timestamp"`
	Message   string `json:"message"`
}

// New also writes each entry to file, unless that is nil. If a write fails, it calls failed and writes no more.
func New(file io.Writer, failed func(error)) *Log { return &Log{file: file, failed: failed} }

// Add takes one entry.
func (l *Log) Add(at time.Time, entry string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		if _, err := io.WriteString(l.file, entry+"\n"); err != nil {
			l.file = nil
			l.failed(err)
		}
	}
	if l.events = append(l.events, event{at.UnixMilli(), entry}); len(l.events) == 2*kept {
		l.events = append([]event(nil), l.events[kept:]...)
		l.dropped += kept
	}
}

// Operation returns AWS's name for a request.
func (l *Log) Operation(r *http.Request) string {
	_, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	return operation
}

// ServeHTTP answers FilterLogEvents by time. As on AWS, a page can be empty without being the last.
func (l *Log) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var query struct {
		StartTime, EndTime       int64
		NextToken, FilterPattern string
	}
	err := json.NewDecoder(r.Body).Decode(&query)
	if err != nil || l.Operation(r) != "FilterLogEvents" || query.FilterPattern != "" {
		const message = "The sandbox serves only FilterLogEvents, without a pattern"
		faults.WriteError(w, http.StatusBadRequest, "UnsupportedOperation", message)
		return
	}
	var page struct {
		Events    []event `json:"events"`
		NextToken string  `json:"nextToken,omitempty"`
	}
	position, _ := strconv.Atoi(query.NextToken) // none is the start

	l.mu.Lock()
	start := min(max(position-l.dropped, 0), len(l.events))
	end := min(start+pageSize, len(l.events))
	for _, e := range l.events[start:end] {
		if e.Timestamp >= query.StartTime && (query.EndTime == 0 || e.Timestamp <= query.EndTime) {
			page.Events = append(page.Events, e)
		}
	}
	if end < len(l.events) {
		page.NextToken = strconv.Itoa(l.dropped + end)
	}
	l.mu.Unlock()

	w.Header().Set("Content-Type", "application/x-amz-json-1.1")
	_ = json.NewEncoder(w).Encode(page) // it fails only if the caller has gone
}
