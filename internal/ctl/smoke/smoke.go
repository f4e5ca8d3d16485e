// Package smoke proves, with real requests, that a deployed front door admits and refuses whom it should.
package smoke

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"

	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/internal/ctl/deployed"
)

const (
	retryEvery = 1100 * time.Millisecond // just slower than a free key may go
	// settleTime is for a new deployment to reach every node. A new key takes much longer.
	settleTime = 15 * time.Second
)

// Options adjusts a run.
type Options struct {
	Wait time.Duration // for a new key to start working
	Path string        // the keyed GET to try, if not one from the document's examples
}

// A check is one claim about the deployment.
type check struct {
	claim string
	run   func(context.Context) error
}

type tester struct {
	deployed *deployed.Deployment
	options  Options
	host     deployed.Host
	key      string
	tokens   []string
}

// Run prints a line for each check, and fails if any does. It sends only GETs, which change nothing.
func Run(ctx context.Context, d *deployed.Deployment, options Options, out io.Writer) (err error) {
	t := &tester{deployed: d, host: d.Hosts[0], options: options}
	if _, t.key, err = d.Keys.Reveal(ctx, d.StackKeyID); err != nil {
		return err
	}
	for _, name := range d.Config.TokenSecrets() {
		token, err := d.Secret(ctx, name)
		if err != nil {
			return err
		}
		t.tokens = append(t.tokens, token)
	}
	start, checks, failed := time.Now(), t.checks(out), 0
	for _, c := range checks {
		if err := t.insist(ctx, c, start); err != nil {
			failed++
			_, _ = fmt.Fprintf(out, "FAILED  %s: %v\n", c.claim, err)
		} else {
			_, _ = fmt.Fprintf(out, "ok      %s\n", c.claim)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d checks failed", failed, len(checks))
	}
	return nil
}

var errKeyNotWorking = errors.New("the key is refused (403); a new one can take a minute or two, see --wait")

func (t *tester) insist(ctx context.Context, c check, start time.Time) error {
	for {
		err, patience := c.run(ctx), min(t.options.Wait, settleTime)
		if errors.Is(err, errKeyNotWorking) {
			patience = t.options.Wait
		}
		if err == nil || time.Since(start) >= patience || sleep(ctx, retryEvery) != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

type reply struct {
	status int
	body   []byte
}

// client follows no redirect, since that would take the key and the token with it.
func (t *tester) client() *http.Client {
	return &http.Client{
		Transport:     t.host.Transport,
		Timeout:       30 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (t *tester) get(ctx context.Context, target, key, token string) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.host.URL+target, nil)
	if err != nil {
		return reply{}, err
	}
	for header, value := range map[string]string{names.KeyHeader: key, names.TokenHeader: token} {
		if value != "" {
			request.Header.Set(header, value)
		}
	}
	response, err := t.client().Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 10<<20))
	return reply{response.StatusCode, body}, err
}

var plainCode = regexp.MustCompile(`^[a-z_]{1,24}$`)

// outcome is the status and the refusal's code. The rest of a body is never shown: a handler may echo the key.
func (r reply) outcome() string {
	var refusal limits.Refusal
	if json.Unmarshal(r.body, &refusal) == nil && plainCode.MatchString(refusal.Code) {
		return fmt.Sprint(r.status, " ", refusal.Code)
	}
	return fmt.Sprint(r.status)
}

func (t *tester) expectSuccess(ctx context.Context, target, key, token string) error {
	got, err := t.get(ctx, target, key, token)
	switch {
	case err != nil || got.status/100 == 2:
		return err
	case got.status == http.StatusForbidden && key != "":
		return errKeyNotWorking
	}
	return fmt.Errorf("GET %s answered %s", target, got.outcome())
}

func (t *tester) expectRefusal(ctx context.Context, target, token string, status int, code string) error {
	got, err := t.get(ctx, target, "", token)
	if want := fmt.Sprint(status, " ", code); err == nil && got.outcome() != want {
		err = fmt.Errorf("GET %s answered %s, not %s", target, got.outcome(), want)
	}
	return cmp.Or(err, ctx.Err())
}
