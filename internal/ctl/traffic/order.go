package traffic

import (
	"cmp"
	"net/netip"
	"slices"
)

// A request is one line of the log, as the limits see it.
type request struct {
	ms      int64
	serial  int // keeps the log's order among requests of one instant
	address netip.Addr
	route   *route
	key     *key // nil without a valid one

	isExact     bool // or else ms is the start of its second
	hasToken    bool
	wasFiltered bool // by the firewall, before its key was looked at
	wasServed   bool
}

// slack is how many lines may overtake a request. A log is written by many hosts, each as its requests end.
const slack = 150_000

// An orderer passes requests on in order of time, and holds a bounded number.
type orderer struct {
	next    func(*request)
	waiting []request
	passed  int64 // the time of the last request that was passed on
}

// add reports false for a request that comes too late to be put in its place.
func (o *orderer) add(r request) bool {
	if r.ms < o.passed {
		return false
	}
	if o.waiting = append(o.waiting, r); len(o.waiting) == 2*slack {
		o.pass(slack)
	}
	return true
}

func (o *orderer) flush() { o.pass(len(o.waiting)) }

// pass sends on at least count requests, in whole seconds.
func (o *orderer) pass(count int) {
	slices.SortFunc(o.waiting, func(a, b request) int {
		if a.ms != b.ms {
			return cmp.Compare(a.ms, b.ms)
		}
		return a.serial - b.serial
	})
	start := 0
	for start < count {
		end := start + 1
		for end < len(o.waiting) && o.waiting[end].ms == o.waiting[start].ms {
			end++
		}
		o.passTogether(o.waiting[start:end])
		start = end
	}
	o.waiting = slices.Delete(o.waiting, 0, start)
}

// passTogether spreads requests that are known only to the second over it. At one instant they would look like a burst.
func (o *orderer) passTogether(requests []request) {
	for i := range requests {
		r := &requests[i]
		if !r.isExact {
			r.ms += int64(i * 1000 / len(requests))
		}
		r.ms = max(r.ms, o.passed)
		o.passed = r.ms
		o.next(r)
	}
}
