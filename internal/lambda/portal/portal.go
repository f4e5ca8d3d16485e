// Package portal is the web pages where a visitor signs in with Discord and gets a key.
package portal

import (
	"context"
	"encoding/json"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/awslabs/aws-lambda-go-api-proxy/core"
	"github.com/awslabs/aws-lambda-go-api-proxy/httpadapter"

	"prices-api/config/names"
	"prices-api/config/routing"
	"prices-api/internal/customers"
	"prices-api/internal/lambda/settings"
)

// requestTimeout leaves time to release an account's lease before Lambda's own timeout.
const requestTimeout = 12 * time.Second

// A Portal is one instance of the function.
type Portal struct {
	settings   settings.Portal
	accounts   *customers.Visitors
	remote     *remoteSettings
	discordURL string
	page       *template.Template
	adapter    *httpadapter.HandlerAdapter
	log        *slog.Logger
	now        func() time.Time
}

// New reads its settings through getenv. It calls AWS only when a request needs it.
func New(
	cfg aws.Config,
	getenv func(string) string,
	discordURL string,
	log *slog.Logger,
	now func() time.Time,
) (*Portal, error) {
	p := &Portal{discordURL: discordURL, page: parsePage(), log: log, now: now}
	if err := json.Unmarshal([]byte(getenv(names.PortalSettingsVariable)), &p.settings); err != nil {
		return nil, fmt.Errorf("%s: %w", names.PortalSettingsVariable, err)
	}
	env := p.settings.Names()
	p.remote = newRemoteSettings(cfg, env, now)
	p.accounts = customers.NewVisitors(cfg, customers.VisitorOptions{
		Env: env, Plan: p.settings.Plan, PlanID: p.remote.planID.get,
		ReplacementsPerMonth: p.settings.ReplacementsPerMonth, Log: log, Now: now,
	})

	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*visit) error{
		"GET /portal":          (*visit).home,
		"GET /portal/{$}":      (*visit).home,
		"GET /portal/login":    (*visit).login,
		"GET /portal/callback": (*visit).callback,
		"POST /portal/reveal":  (*visit).reveal,
		"POST /portal/replace": (*visit).replace,
		"POST /portal/logout":  (*visit).logout,
		"/":                    func(*visit) error { return errNoSuchPage },
	} {
		mux.Handle(pattern, p.serve(handle))
	}
	sameOrigin := http.NewCrossOriginProtection()
	sameOrigin.SetDenyHandler(p.serve(func(*visit) error { return errCrossSite }))
	p.adapter = httpadapter.New(sameOrigin.Handler(mux))
	return p, nil
}

// Handle answers one request.
func (p *Portal) Handle(
	ctx context.Context,
	event events.APIGatewayProxyRequest,
) (events.APIGatewayProxyResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	reply, err := p.adapter.ProxyWithContext(ctx, event)
	if err != nil {
		// The adapter fails only on a request that it cannot parse, and that must not raise an alarm.
		return events.APIGatewayProxyResponse{StatusCode: http.StatusBadRequest}, nil
	}
	return reply, nil
}

// A visit is one request.
type visit struct {
	portal *Portal
	w      http.ResponseWriter
	r      *http.Request

	url names.URL
}

func (p *Portal) serve(handle func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		gateway, _ := core.GetAPIGatewayContextFromContext(r.Context())
		v := &visit{
			portal: p,
			w:      w,
			r:      r,
			url:    names.RequestURL("https://"+gateway.DomainName, gateway.Stage, gateway.Path, r.URL.EscapedPath()),
		}
		if r.Header.Get("X-Forwarded-Proto") == "http" { // the gateway sets it, and only the sandbox's speaks HTTP
			v.url.Origin = "http://" + gateway.DomainName
		}
		setSecurityHeaders(w.Header())
		if err := handle(v); err != nil {
			v.showProblem(err)
		}
	})
}

// path returns a portal page's path, under the stage.
func (v *visit) path(page string) string { return v.url.Path(routing.PortalPath + page) }

func (v *visit) redirect(to string) error {
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}
