package smoke

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"prices-api/config"
)

func (t *tester) checks(out io.Writer) (checks []check) {
	if len(t.openGETs(config.Keyed)) > 0 || t.Path != "" {
		checks = append(checks, check{"a keyed call succeeds", t.keyedCall}, check{"a keyless call gets 403", t.keylessCalls})
	} else {
		_, _ = fmt.Fprintln(out, "skipped keyed calls: no open GET route needs a key")
	}
	if len(t.openGETs(config.Internal)) > 0 {
		checks = append(checks, check{"a forged token gets 401", t.forgedTokens})
	}
	if _, ok := t.Example(config.Internal); ok {
		checks = append(checks, check{"the real token gets 200", t.realTokens})
	} else {
		_, _ = fmt.Fprintln(out, "skipped the real token: no open internal GET route has an example for each parameter")
	}
	return append(checks, check{"the published limits match config", t.publishedLimits}, check{"the usage plan matches config", t.planLimits})
}

func (t *tester) openGETs(access config.Access) []config.Route {
	return slices.DeleteFunc(t.RoutesWith(access), func(r config.Route) bool { return r.Verb != http.MethodGet || r.Throttle.Rate == 0 })
}

// The token goes with most calls, so that checking many routes does not run into the address limit.
func (t *tester) token() string { return t.tokens[0] }

func (t *tester) keyedCall(ctx context.Context) error {
	example, _ := t.Example(config.Keyed)
	target := cmp.Or(t.Path, example.Target)
	if target == "" {
		return errors.New("no keyed GET route has an example for each required parameter; add one, or pass --path")
	}
	if err := t.expectSuccess(ctx, target, t.key, t.token()); err != nil {
		return err
	}
	// That reply may have been cached before the deploy. An internal call never is, but without one we must outwait the cache.
	if _, internal := t.Example(config.Internal); internal || !t.CacheEnabled || t.Path != "" || example.CacheTTL == 0 {
		return nil
	}
	if err := sleep(ctx, min(time.Duration(example.CacheTTL)*time.Second, t.Wait)); err != nil {
		return err
	}
	return t.expectSuccess(ctx, target, t.key, t.token())
}

func (t *tester) keylessCalls(ctx context.Context) error {
	for _, route := range t.openGETs(config.Keyed) {
		if err := t.expectRefusal(ctx, config.FillVariables(route.Path), t.token(), http.StatusForbidden, config.CodeInvalidKey); err != nil {
			return err
		}
	}
	return nil
}

func (t *tester) forgedTokens(ctx context.Context) error {
	for _, route := range t.openGETs(config.Internal) {
		if err := t.expectRefusal(ctx, config.FillVariables(route.Path), "forged-by-the-smoke-test", http.StatusUnauthorized, config.CodeUnauthorized); err != nil {
			return err
		}
	}
	return nil
}

func (t *tester) realTokens(ctx context.Context) error {
	example, _ := t.Example(config.Internal)
	for i, token := range t.tokens {
		if err := t.expectSuccess(ctx, example.Target, "", token); err != nil {
			return fmt.Errorf("with version %d, %w", t.TokenVersions[i], err)
		}
	}
	return nil
}

func (t *tester) publishedLimits(ctx context.Context) error {
	want := t.Limits()
	if want.Routes["GET "+config.DocsPath].Rate == 0 {
		return t.expectRefusal(ctx, config.DocsPath, t.token(), http.StatusTooManyRequests, config.CodeRateLimited)
	}
	got, err := t.get(ctx, config.DocsPath, "", t.token())
	if err != nil {
		return err
	}
	var document struct {
		Limits config.Limits `json:"x-limits"`
	}
	switch published := &document.Limits; {
	case got.status != http.StatusOK || json.Unmarshal(got.body, &document) != nil:
		return fmt.Errorf("GET %s answered %s without a document", config.DocsPath, got.outcome())
	case published.SelfServicePlan != want.SelfServicePlan:
		return fmt.Errorf("a key is promised %s, but config says %s", published.SelfServicePlan, want.SelfServicePlan)
	case published.AddressPerMinute != want.AddressPerMinute:
		return fmt.Errorf("an address is promised %d a minute, but config says %d", published.AddressPerMinute, want.AddressPerMinute)
	case !maps.Equal(published.Routes, want.Routes):
		return errors.New("the published routes or their throttles differ from config")
	}
	return nil
}

func (t *tester) planLimits(ctx context.Context) error {
	plans, err := t.Keys.Plans(ctx, t.StackKeyID)
	if err != nil {
		return err
	}
	for _, plan := range plans {
		if plan.ID == t.FreePlanID && plan.Has(t.PlanLimits()) {
			return nil
		} else if plan.ID == t.FreePlanID {
			return fmt.Errorf("it allows %s, but config says %s", plan.DescribeLimits(), t.PlanLimits())
		}
	}
	return fmt.Errorf("%s is not on the plan that SSM names", t.StackKey())
}
