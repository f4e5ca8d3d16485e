package portal_test

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"prices-api/config/names"
	"prices-api/internal/fixture"
	"prices-api/internal/keys"
	"prices-api/internal/sandbox"
	"prices-api/internal/sandbox/keyservice"
	"prices-api/internal/sandbox/sandboxtest"
)

// gated has a small quota and both gates.
var gated = []fixture.Edit{
	fixture.Set(
		"selfServicePlanMonthlyQuota",
		"20",
	),
	fixture.Set("portalDiscordGuildId", "81384788765712384"),
	fixture.Set("portalMinAccountAgeDays", "7"),
	fixture.Set("addressLimitEnabled", "false"),
	fixture.Route(
		"GET /portal",
		"throttleBurst: 1000",
	),
	fixture.Route("GET /portal/{action}", "throttleBurst: 1000"),
	fixture.Route("POST /portal/{action}", "throttleBurst: 1000"),
}

type site struct {
	*sandboxtest.Sandbox
	t *testing.T
}

func start(t *testing.T, adjust ...func(*sandbox.Options)) site {
	s := sandboxtest.Start(t, fixture.Assembly(t, gated...), adjust...)
	s.StopMidMonth()
	return site{s, t}
}

func (s site) operator() *keys.Client {
	return keys.NewClient(s.AWS(), production, keys.Brief, s.Clock.Now)
}

// portalKeys returns the portal's keys that are enabled, and counts them all.
func (s site) portalKeys() (enabled []keyservice.Key, total int) {
	for _, key := range s.Cloud.Keys.Keys() {
		if key.Tags[production.TagIssuer()] == names.IssuerPortal {
			if total++; key.Enabled {
				enabled = append(enabled, key)
			}
		}
	}
	return enabled, total
}

// onlyKey demands exactly one enabled key.
func (s site) onlyKey() keyservice.Key {
	s.t.Helper()
	enabled, _ := s.portalKeys()
	if len(enabled) != 1 {
		s.t.Fatalf("%d keys are enabled; want 1\n%s", len(enabled), s.Log.String())
	}
	return enabled[0]
}

// spend makes calls slowly enough for the plan, and returns how many succeeded.
func (s site) spend(key keyservice.Key, calls int) (succeeded int) {
	for range calls {
		if s.Clock.Advance(time.Second); s.Call("GET /v1/assets", sandboxtest.Key(key.Value)).Status == http.StatusOK {
			succeeded++
		}
	}
	return succeeded
}

// A visitor is a browser without a screen.
type visitor struct {
	site
	client *http.Client
}

func (s site) visitor() visitor {
	jar, err := cookiejar.New(nil)
	fixture.Must(s.t, err)
	return visitor{s, &http.Client{Jar: jar}}
}

func (v visitor) send(verb, address, form string, headers ...sandboxtest.Header) sandboxtest.Reply {
	r, err := http.NewRequestWithContext(v.t.Context(), verb, address, strings.NewReader(form))
	fixture.Must(v.t, err)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, header := range headers {
		r.Header.Set(header[0], header[1])
	}
	return sandboxtest.Send(v.t, v.client, r)
}

func (v visitor) get(page string) sandboxtest.Reply {
	return v.send(http.MethodGet, v.Access.URL+"/portal"+page, "")
}

func (v visitor) post(page, form string, headers ...sandboxtest.Header) sandboxtest.Reply {
	return v.send(http.MethodPost, v.Access.URL+"/portal"+page, form, headers...)
}

// stepwise does not follow redirects.
func (v visitor) stepwise() visitor {
	return visitor{
		v.site,
		&http.Client{
			Jar:           v.client.Jar,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// consent goes as far as Discord's answer, and returns where that leads.
func (v visitor) consent(form string) (callback string, failure sandboxtest.Reply) {
	login := v.stepwise().get("/login")
	if login.Status != http.StatusSeeOther {
		return "", login
	}
	return v.stepwise().send(http.MethodPost, login.Header.Get("Location"), form).Header.Get("Location"), login
}

func (v visitor) signInWith(form string) sandboxtest.Reply {
	callback, failure := v.consent(form)
	if callback == "" {
		return failure
	}
	return v.send(http.MethodGet, callback, "")
}

func (v visitor) signIn() sandboxtest.Reply { return v.signInWith("name=visitor") }

func (v visitor) replace(key keyservice.Key) sandboxtest.Reply {
	return v.post("/replace", "keyId="+url.QueryEscape(key.ID))
}

var heading = regexp.MustCompile(`<h1>(.*)</h1>`)

// summary is a page's status and heading.
func summary(r sandboxtest.Reply) string {
	if match := heading.FindStringSubmatch(r.Body); match != nil {
		return fmt.Sprint(r.Status, " ", match[1])
	}
	return r.Outcome()
}

const dashboard = "200 Your API key"

var production = names.For("production")

func signedIn(t *testing.T) visitor {
	v := start(t).visitor()
	fixture.Equal(t, "signing in", summary(v.signIn()), dashboard)
	return v
}
