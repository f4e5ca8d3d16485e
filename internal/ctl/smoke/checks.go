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

	"prices-api/config/limits"
	"prices-api/config/routing"
)

func (t *tester) checks(out io.Writer) (checks []check) {
	if len(t.openGETs(routing.Keyed)) > 0 || t.options.Path != "" {
		checks = append(
			checks,
			check{"a keyed call succeeds", t.keyedCall},
			check{"a keyless call gets 403", t.keylessCalls},
		)
	} else {
		_, _ = fmt.Fprintln(out, "skipped keyed calls: no open GET route needs a key")
	}
	if len(t.openGETs(routing.Internal)) > 0 {
		checks = append(checks, check{"a forged token gets 401", t.forgedTokens})
	}
	if _, ok := t.deployed.Config.Example(routing.Internal); ok {
		checks = append(checks, check{"the real token gets 200", t.realTokens})
	} else {
		_, _ = fmt.Fprintln(out, "skipped the real token: no open internal GET route has an example for each parameter")
	}
	return append(
		checks,
		check{"the published limits match config", t.publishedLimits},
		check{"the usage plan matches config", t.planLimits},
	)
}

func (t *tester) openGETs(access routing.Access) []routing.Route {
	return slices.DeleteFunc(
		t.deployed.Config.RoutesWith(access),
		func(r routing.Route) bool { return r.Verb != http.MethodGet || r.Throttle.Rate == 0 },
	)
}

// The token goes with most calls, so that checking many routes does not run into the address limit.
func (t *tester) token() string { return t.tokens[0] }

func (t *tester) keyedCall(ctx context.Context) error {
	example, _ := t.deployed.Config.Example(routing.Keyed)
	target := cmp.Or(t.options.Path, example.Target)
	if target == "" {
		return errors.New("no keyed GET route has an example for each required parameter; add one, or pass --path")
	}
	if err := t.expectSuccess(ctx, target, t.key, t.token()); err != nil {
		return err
	}
	// That reply may have been cached before the deploy. An internal call never is, but without one we must outwait the cache.
	if _, internal := t.deployed.Config.Example(
		routing.Internal,
	); internal || !t.deployed.Config.Settings.CacheEnabled || t.options.Path != "" ||
		example.CacheTTL == 0 {
		return nil
	}
	if err := sleep(ctx, min(time.Duration(example.CacheTTL)*time.Second, t.options.Wait)); err != nil {
		return err
	}
	return t.expectSuccess(ctx, target, t.key, t.token())
}

func (t *tester) keylessCalls(ctx context.Context) error {
	for _, route := range t.openGETs(routing.Keyed) {
		if err := t.expectRefusal(
			ctx,
			routing.FillVariables(route.Path),
			t.token(),
			http.StatusForbidden,
			limits.CodeInvalidKey,
		); err != nil {
			return err
		}
	}
	return nil
}

func (t *tester) forgedTokens(ctx context.Context) error {
	for _, route := range t.openGETs(routing.Internal) {
		if err := t.expectRefusal(
			ctx,
			routing.FillVariables(route.Path),
			"forged-by-the-smoke-test",
			http.StatusUnauthorized,
			limits.CodeUnauthorized,
		); err != nil {
			return err
		}
	}
	return nil
}

func (t *tester) realTokens(ctx context.Context) error {
	example, _ := t.deployed.Config.Example(routing.Internal)
	for i, token := range t.tokens {
		if err := t.expectSuccess(ctx, example.Target, "", token); err != nil {
			return fmt.Errorf("with version %d, %w", t.deployed.Config.Settings.TokenVersions[i], err)
		}
	}
	return nil
}

func (t *tester) publishedLimits(ctx context.Context) error {
	want := t.deployed.Config.Limits()
	if want.Routes["GET "+routing.DocsPath].Rate == 0 {
		return t.expectRefusal(ctx, routing.DocsPath, t.token(), http.StatusTooManyRequests, limits.CodeRateLimited)
	}
	got, err := t.get(ctx, routing.DocsPath, "", t.token())
	if err != nil {
		return err
	}
	var document struct {
		Limits limits.Published `json:"x-limits"`
	}
	switch published := &document.Limits; {
	case got.status != http.StatusOK || json.Unmarshal(got.body, &document) != nil:
		return fmt.Errorf("GET %s answered %s without a document", routing.DocsPath, got.outcome())
	case published.SelfServicePlan != want.SelfServicePlan:
		return fmt.Errorf("a key is promised %s, but config says %s", published.SelfServicePlan, want.SelfServicePlan)
	case published.AddressPerMinute != want.AddressPerMinute:
		return fmt.Errorf(
			"an address is promised %d a minute, but config says %d",
			published.AddressPerMinute,
			want.AddressPerMinute,
		)
	case !maps.Equal(published.Routes, want.Routes):
		return errors.New("the published routes or their throttles differ from config")
	}
	return nil
}

func (t *tester) planLimits(ctx context.Context) error {
	plans, err := t.deployed.Keys.Plans(ctx, t.deployed.StackKeyID)
	if err != nil {
		return err
	}
	for _, plan := range plans {
		if plan.ID == t.deployed.FreePlanID && plan.Has(t.deployed.Config.PlanLimits()) {
			return nil
		} else if plan.ID == t.deployed.FreePlanID {
			return fmt.Errorf("it allows %s, but config says %s", plan.DescribeLimits(), t.deployed.Config.PlanLimits())
		}
	}
	return fmt.Errorf("%s is not on the plan that SSM names", t.deployed.Config.Names.StackKey())
}
