package portal_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"prices-api/internal/fixture"
	"prices-api/internal/sandbox"
	"prices-api/internal/sandbox/faults"
	"prices-api/internal/sandbox/sandboxtest"
)

func TestSignedOut(t *testing.T) {
	s := start(t)
	fixture.Contains(
		t,
		s.visitor().get("").Body,
		`href="/production/portal/login">Sign in with Discord`,
		`href="/production/api-docs-json"`,
		"<dd>20</dd>",
		"curl -H",
		"at least 7 days old",
	)
	fixture.Equal(
		t,
		"other pages",
		[]string{
			summary(s.visitor().post("/reveal", "")),
			summary(s.visitor().get("/reveal")),
			summary(s.visitor().get("/")),
		},
		[]string{"401 You are signed out", "404 No such page", "200 Get a free API key"},
	)
}

func TestUntilTheSecretIsFilledIn(t *testing.T) {
	s := start(t, func(o *sandbox.Options) { o.NoDiscord = true })
	fixture.Contains(t, s.visitor().get("").Body, "Sign-in is not set up")
	fixture.Equal(t, "login", summary(s.visitor().get("/login")), "409 Sign-in is not set up yet")

	secrets, name := secretsmanager.NewFromConfig(s.AWS()), aws.String("prices/production/discord")
	_, err := secrets.CreateSecret(
		t.Context(),
		&secretsmanager.CreateSecretInput{
			Name:         name,
			SecretString: aws.String(`{"clientId": "1", "clientSecret": "2"}`),
		},
	)
	fixture.Must(t, err)
	s.Clock.Advance(time.Minute)
	fixture.Contains(t, s.visitor().get("").Body, "Sign in with Discord")
	_, err = secrets.DeleteSecret(
		t.Context(),
		&secretsmanager.DeleteSecretInput{SecretId: name, ForceDeleteWithoutRecovery: aws.Bool(true)},
	)
	fixture.Must(t, err)
}

func TestGates(t *testing.T) {
	s := sandboxtest.Start(t, fixture.Assembly(t, gated...)) // the clock stays put, or every account would age
	for form, want := range map[string]string{
		"name=a&age=6":               "403 Your Discord account is too new",
		"name=b&membership=outsider": "403 You are not a member of our Discord server",
		"name=c&membership=pending":  "403 One step is left on our Discord server",
		"name=d&deny=1":              "400 Sign-in was cancelled",
		"name=e&age=8":               dashboard,
	} {
		v := site{s, t}.visitor()
		fixture.Equal(t, form, summary(v.signInWith(form)), want)
		fixture.Equal(t, form+" is signed in", summary(v.get("")) == dashboard, want == dashboard)
	}
	site{s, t}.onlyKey()
}

func TestADiscordOutageReadsAsTryAgain(t *testing.T) {
	s := start(t)
	for _, operation := range []string{"token", "@me", "member"} {
		for _, status := range []int{401, 404, 429, 502} {
			s.Faults.Set(func(call faults.Call) faults.Fault {
				return map[bool]faults.Fault{true: {Status: status}}[call.Operation == operation]
			})
			reply := s.visitor().signIn()
			fixture.Equal(t, operation, summary(reply), "503 Discord did not answer")
			fixture.Contains(t, reply.Body, "try again")
		}
	}
}

func TestACallbackWorksOnlyOnceAndInTheBrowserThatBeganIt(t *testing.T) {
	const expired = "400 That sign-in has expired"
	s := start(t)
	owner, other := s.visitor(), s.visitor()
	callback, login := owner.consent("name=owner")
	fixture.Contains(
		t,
		login.Header.Get("Location"),
		"code_challenge_method=S256",
		"scope=identify+guilds.members.read",
	)

	fixture.Equal(t, "with no attempt", summary(other.send(http.MethodGet, callback, "")), expired)
	theirs, _ := other.consent("name=other")
	fixture.Equal(t, "with another state", summary(other.send(http.MethodGet, callback, "")), expired)
	code, _, _ := strings.Cut(callback, "&state=")
	_, state, _ := strings.Cut(theirs, "&state=")
	fixture.Equal(t, "with another verifier", summary(other.send(http.MethodGet, code+"&state="+state, "")), expired)

	callback, _ = owner.consent("name=owner")
	fixture.Equal(
		t,
		"twice",
		[]string{summary(owner.send(http.MethodGet, callback, "")), summary(owner.send(http.MethodGet, callback, ""))},
		[]string{dashboard, expired},
	)
}

func TestSessions(t *testing.T) {
	const signedOut = "200 Get a free API key"
	v := start(t).visitor()
	callback, _ := v.consent("name=" + url.QueryEscape(`<script>alert(1)</script>`))
	cookies := v.stepwise().send(http.MethodGet, callback, "").Header.Values("Set-Cookie")
	for _, cookie := range cookies {
		fixture.Contains(t, cookie, "; Secure", "; HttpOnly", "; SameSite=Lax", "; Path=/production/portal;")
	}
	page := v.get("").Body
	fixture.Contains(t, page, "&lt;script&gt;alert(1)&lt;/script&gt;")
	fixture.Lacks(t, page, v.onlyKey().Value)

	revealed := v.post("/reveal", "")
	fixture.Contains(t, revealed.Body, `<code id="key">`+v.onlyKey().Value)
	fixture.Equal(t, "caching", revealed.Header.Get("Cache-Control"), "no-store")
	fixture.Contains(t, revealed.Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
	fixture.Lacks(
		t,
		revealed.Header.Get("Content-Security-Policy")+revealed.Header.Get("Access-Control-Allow-Origin"),
		"unsafe",
		"*",
	)

	for _, header := range []sandboxtest.Header{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.example"}} {
		for _, page := range []string{"/reveal", "/replace", "/logout"} {
			fixture.Equal(t, page, summary(v.post(page, "", header)), "403 That request came from another site")
		}
	}
	sealed, _, _ := strings.Cut(cookies[len(cookies)-1], ";")
	fixture.Equal(
		t,
		"a forged cookie",
		summary(v.Call("GET /portal", sandboxtest.Header{"Cookie", sealed[:40] + "AAAA" + sealed[44:]})),
		signedOut,
	)
	v.Clock.Advance(25 * time.Hour)
	fixture.Equal(t, "a day later", summary(v.get("")), signedOut)
	v.signIn()
	fixture.Equal(t, "signing out", summary(v.post("/logout", "")), signedOut)
}

func TestFiftyConcurrentFirstSignInsLeaveOneKey(t *testing.T) {
	s := start(t)
	s.Faults.Set(func(call faults.Call) faults.Fault {
		// This lets many of them read the empty account before any has written it.
		return map[bool]faults.Fault{true: {Delay: 30 * time.Millisecond}}[call.Operation == "PutItem"]
	})
	var visitors sync.WaitGroup
	begin := make(chan struct{})
	for range 50 {
		v := s.visitor()
		callback, _ := v.consent("name=visitor")
		visitors.Go(func() {
			<-begin
			fixture.Equal(t, "page", summary(v.send(http.MethodGet, callback, "")), dashboard)
		})
	}
	close(begin)
	visitors.Wait()
	_, total := s.portalKeys()
	fixture.Equal(t, "keys, and calls that work", []int{total, s.spend(s.onlyKey(), 1)}, []int{1, 1})
}
