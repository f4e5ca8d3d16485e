package verify

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"prices-api/config/limits"
	"prices-api/internal/ctl/smoke"
)

var errOutOfCalls = errors.New("the run has sent as many calls as it said it would")

// send counts a call, and keeps the first refusal of each kind for the check on refusals.
func (r *Run) send(ctx context.Context, h *host, request smoke.Request) (smoke.Reply, error) {
	if r.calls.Add(1) > r.budget {
		r.calls.Add(-1)
		r.unanswered.Add(1)
		return smoke.Reply{}, errOutOfCalls
	}
	reply, err := h.caller.Send(ctx, request)
	if err != nil {
		r.unanswered.Add(1)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, seen := h.refusals[reply.Refusal]; !seen && reply.Refusal != "" {
		h.refusals[reply.Refusal] = reply
	}
	return reply, err
}

// What refusalOf returns when there was no refusal.
const (
	admitted = "admitted"
	noReply  = "no reply"
)

func (r *Run) refusalOf(ctx context.Context, h *host, request smoke.Request) string {
	reply, err := r.send(ctx, h, request)
	switch {
	case err != nil:
		return noReply
	case reply.Refusal == limits.CodeServerError:
		return admitted // the limits come before the function, which a flood may well overload
	case reply.Refusal != "":
		return reply.Refusal
	case reply.Header.Get("X-Amzn-Errortype") != "" || reply.Status == http.StatusTooManyRequests:
		return "status " + reply.Outcome() // AWS's own refusal, where ours should have been
	}
	return admitted
}

// withKey carries the token too, so that the address limit takes no part.
func (r *Run) withKey(key string) smoke.Request {
	return smoke.Request{Target: r.keyed.Path, Key: key, Token: r.token()}
}

func (r *Run) token() string { return r.smoke.Tokens[0] }

// inFreshCache gives a request an Origin that nobody has sent. Every cache key holds that header.
func inFreshCache(request smoke.Request) smoke.Request {
	request.Header = http.Header{"Origin": {"https://" + strings.ToLower(rand.Text()) + ".invalid"}}
	return request
}

// A tally counts calls by what refusalOf said.
type tally map[string]int

func (t tally) String() string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(t)) {
		parts = append(parts, fmt.Sprint(t[kind], " ", kind))
	}
	return strings.Join(parts, ", ")
}

func (t tally) add(more tally) {
	for kind, calls := range more {
		t[kind] += calls
	}
}

// besides counts the calls that had none of the expected fates.
func (t tally) besides(expected ...string) (count int) {
	for kind, calls := range t {
		if !slices.Contains(expected, kind) {
			count += calls
		}
	}
	return count
}

// flood sends a request many times, as fast as it can.
func (r *Run) flood(ctx context.Context, h *host, request smoke.Request, times int) (_ tally, took time.Duration) {
	const atOnce = 64
	var mu sync.Mutex
	var senders sync.WaitGroup
	var begun atomic.Int64
	counts, start := tally{}, r.clock.Now()
	for range min(times, atOnce) {
		senders.Go(func() {
			for ctx.Err() == nil && begun.Add(1) <= int64(times) {
				kind := r.refusalOf(ctx, h, request)
				mu.Lock()
				counts[kind]++
				mu.Unlock()
			}
		})
	}
	senders.Wait()
	return counts, r.clock.Now().Sub(start)
}

// AWS's limits are best-effort, so one is taken to hold if it lets through no more than tolerated.
func tolerated(expected float64) int { return int(expected*1.5) + 3 }

// floodSize is enough to pass what is tolerated, if it is sent within a second or so.
func floodSize(throttle limits.Throttle) int { return 3*throttle.Burst + 20 }

// judgeFlood compares a flood with a bucket that held so many tokens when it began.
func judgeFlood(counts tally, took time.Duration, tokens, rate float64) outcome {
	sent := counts.besides()
	most := tolerated(tokens + rate*took.Seconds())
	seen := fmt.Sprintf("%s in %.1f s", counts, took.Seconds())
	switch {
	case counts[admitted] > most:
		return failed("%s; at most %d should have passed", seen, most)
	case counts.besides(admitted, limits.CodeRateLimited, noReply) > sent/10:
		return failed("%s; any refusal should be %s", seen, limits.CodeRateLimited)
	case counts[admitted] < int(tokens/2):
		return failed("%s; about %.0f should have passed, unless others were calling too", seen, tokens)
	case counts[limits.CodeRateLimited] == 0:
		return notSettled("%s; this machine cannot send fast enough to reach the limit", seen)
	}
	return held("%s", seen)
}

const pollEvery = 2 * time.Second

// polls is the most that await tries.
func (r *Run) polls() int { return 1 + int(r.options.Smoke.Wait/pollEvery) }

// await tries until something is done, for as long as the operator would wait.
func (r *Run) await(ctx context.Context, isDone func() bool) (took time.Duration, done bool) {
	start := r.clock.Now()
	for try := 1; !isDone(); try++ {
		isLate := try >= r.polls() || r.since(start) >= r.options.Smoke.Wait
		if isLate || r.clock.Sleep(ctx, pollEvery) != nil {
			return r.since(start), false
		}
	}
	return r.since(start), true
}

func (r *Run) since(start time.Time) time.Duration {
	return r.clock.Now().Sub(start).Round(time.Second)
}

// pause needs no error: once ctx has ended, the run drops the check's result.
func (r *Run) pause(ctx context.Context, seconds float64) {
	_ = r.clock.Sleep(ctx, time.Duration(seconds*float64(time.Second)))
}
