package verify

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Status is what became of a claim.
type Status string

// The statuses.
const (
	Held       Status = "held"
	Failed     Status = "failed"
	NotSettled Status = "not settled"
)

// A Kind tells what we promise from what we assume of AWS.
type Kind string

// The kinds.
const (
	Promise    Kind = "promise"
	Assumption Kind = "assumption"
)

// A Result is one claim, tried.
type Result struct {
	Claim  string `json:"claim"`
	Kind   Kind   `json:"kind"`
	Host   string `json:"host,omitempty"`
	Status Status `json:"status"`
	Detail string `json:"detail,omitempty"`
}

// A Report holds no key, token, account, URL or address, so that it can go in a bug report.
type Report struct {
	Version  string    `json:"version"`
	Region   string    `json:"region"`
	Started  time.Time `json:"started"`
	Seconds  int       `json:"seconds"`
	Calls    int       `json:"calls"` // besides the smoke test's
	Complete bool      `json:"complete"`
	Error    string    `json:"error,omitempty"` // why it is not complete
	Results  []Result  `json:"results"`
	ExitCode int       `json:"exitCode"`
}

// finish does not hold an open assumption against a run, since some take AWS longer than anyone would wait.
func (r *Report) finish(now time.Time, calls int) {
	r.Seconds, r.Calls, r.Complete = int(now.Sub(r.Started).Seconds()), calls, r.Error == ""
	hasFailed := func(result Result) bool { return result.Status == Failed }
	isOpen := func(result Result) bool { return result.Status == NotSettled && result.Kind == Promise }
	switch {
	case !r.Complete:
		r.ExitCode = 2
	case slices.ContainsFunc(r.Results, hasFailed):
		r.ExitCode = 1
	case slices.ContainsFunc(r.Results, isOpen):
		r.ExitCode = 2
	}
}

// Summary counts the results.
func (r *Report) Summary() string {
	counts := map[Status]int{}
	for _, result := range r.Results {
		counts[result.Status]++
	}
	const summary = "%d held, %d failed and %d not settled, after %d calls in %d s."
	return fmt.Sprintf(summary, counts[Held], counts[Failed], counts[NotSettled], r.Calls, r.Seconds)
}

// An outcome is a check's answer.
type outcome struct {
	status Status
	detail string
}

func held(format string, args ...any) outcome { return outcome{Held, fmt.Sprintf(format, args...)} }

func failed(format string, args ...any) outcome { return outcome{Failed, fmt.Sprintf(format, args...)} }

func notSettled(format string, args ...any) outcome {
	return outcome{NotSettled, fmt.Sprintf(format, args...)}
}

// identifying matches what errors from AWS and the network quote.
var identifying = regexp.MustCompile(strings.Join([]string{
	`https?://[^\s"]+`,
	`[\w.*-]+\.amazonaws\.com`,
	`\?[^\s"]+`, // a query, which --path may have put a credential in
	`arn:\S+`,
	`\b\d{12}\b`,
	`\b(\d{1,3}\.){3}\d{1,3}\b`,
	`\[[0-9a-f]*:[0-9a-f:]+\]`,
}, "|"))

func (r *Run) scrub(text string) string {
	hidden := append([]string{r.deployed.Stage.APIID}, r.secrets...)
	for _, domain := range r.config.Settings.Domains {
		hidden = append(hidden, domain.Name)
	}
	if r.options.Address.IsValid() {
		hidden = append(hidden, r.options.Address.String())
	}
	text = identifying.ReplaceAllString(text, "…")
	for _, secret := range hidden {
		text = strings.ReplaceAll(text, secret, "…")
	}
	return text
}
