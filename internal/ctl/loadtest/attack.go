package loadtest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"prices-api/config"
	"prices-api/config/limits"
	"prices-api/config/names"
)

// A Report is what a run measured.
type Report struct {
	Plan       string  `json:"plan"`
	PlanLimits string  `json:"planLimits"`
	Path       string  `json:"path"`
	Requests   int     `json:"requests"`
	Rate       float64 `json:"requestsPerSecond"`
	// Latency covers the requests that succeeded, since refusals are much faster.
	Latency Latency `json:"latencyMs"`
	// Outcomes counts requests by the layer that answered or refused them.
	Outcomes    map[string]int `json:"outcomes"`
	Interrupted bool           `json:"interrupted"`
}

// Latency is in milliseconds.
type Latency struct {
	P50 float64 `json:"p50"`
	P95 float64 `json:"p95"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

// Succeeded is the outcome of a request that got a 2xx.
const Succeeded = "succeeded"

// layers names who gives each refusal. The test's own plan never binds, so rate_limited comes from further in.
var layers = map[string]string{
	limits.CodeAddressLimited: "refused by the " + string(config.AddressLayer),
	limits.CodeRateLimited:    "refused by the " + string(config.MethodLayer) + " or the account's",
	limits.CodeQuotaExceeded:  "refused by the quota",
	limits.CodeInvalidKey:     "refused by the key check",
	limits.CodeNotFound:       "refused by the router",
}

func outcome(result *vegeta.Result) string {
	var refusal limits.Refusal
	switch {
	case result.Code/100 == 2:
		return Succeeded
	case result.Code == 0:
		return "got no reply"
	case json.Unmarshal(result.Body, &refusal) == nil && layers[refusal.Code] != "":
		return layers[refusal.Code]
	}
	return fmt.Sprint("answered with ", result.Code)
}

// send passes each result to each, until the duration is up or ctx is cancelled.
func (t *Test) send(
	ctx context.Context,
	target vegeta.Target,
	perSecond int,
	duration time.Duration,
	each func(*vegeta.Result),
) {
	// A redirect is not followed, since it would take the key and the token with it.
	attacker := vegeta.NewAttacker(
		vegeta.Client(&http.Client{Transport: t.Deployed.Hosts[0].Transport, Timeout: vegeta.DefaultTimeout}),
		vegeta.Redirects(vegeta.NoFollow),
		vegeta.MaxBody(1024),
		vegeta.MaxWorkers(2*maxRate),
	)
	defer context.AfterFunc(ctx, func() { attacker.Stop() })()
	for result := range attacker.Attack(vegeta.NewStaticTargeter(target), vegeta.Rate{Freq: perSecond, Per: time.Second}, duration, "") {
		each(result)
	}
}

func (t *Test) attack(ctx context.Context, key, token string) (*Report, error) {
	target := vegeta.Target{
		Method: http.MethodGet,
		URL:    t.Deployed.Hosts[0].URL + t.Options.Path,
		Header: http.Header{names.KeyHeader: {key}, names.TokenHeader: {token}},
	}
	if err := t.awaitKey(ctx, target); err != nil {
		return nil, err
	}
	report := &Report{Plan: t.PlanName, PlanLimits: t.Plan.String(), Path: t.Options.Path, Outcomes: map[string]int{}}
	var all, succeeded vegeta.Metrics
	t.send(ctx, target, t.Options.Rate, t.Options.Duration, func(result *vegeta.Result) {
		all.Add(result)
		what := outcome(result)
		report.Outcomes[what]++
		if what == Succeeded {
			succeeded.Add(result)
		}
		t.Deployed.Keys.Progress("requests", 1)
	})
	all.Close()
	succeeded.Close()
	ms := func(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
	took := succeeded.Latencies
	report.Requests = int(all.Requests)
	report.Rate = all.Rate
	report.Latency = Latency{P50: ms(took.P50), P95: ms(took.P95), P99: ms(took.P99), Max: ms(took.Max)}
	report.Interrupted = ctx.Err() != nil
	return report, nil
}

// awaitKey wants a few acceptances in a row, since a new key reaches the gateway's nodes one by one.
func (t *Test) awaitKey(parent context.Context, target vegeta.Target) error {
	const wanted = 3
	ctx, stop := context.WithCancel(parent)
	defer stop()
	inARow := 0
	t.send(ctx, target, 4, max(t.Options.Wait, time.Second), func(result *vegeta.Result) {
		if inARow < wanted && (result.Code == http.StatusForbidden || result.Code == 0) {
			inARow = 0
		} else if inARow++; inARow == wanted {
			stop()
		}
	})
	if parent.Err() == nil && inARow < wanted {
		return fmt.Errorf(
			"the temporary key was not accepted at %s within %v\n  try a longer --wait",
			t.Options.Path,
			t.Options.Wait,
		)
	}
	return parent.Err()
}
