// Package discord stands in for Discord's sign-in. Anyone may be anyone, so it must never be deployed.
package discord

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"html/template"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/oauth2"

	"prices-api/internal/lambda/portal"
	"prices-api/internal/sandbox/faults"
)

// Credentials are the only ones that the stand-in accepts.
var Credentials = portal.DiscordCredentials{ClientID: "100000000000000001", ClientSecret: "sandbox-client-secret"}

// A grant is one visitor's consent.
type grant struct {
	id, name, membership       string
	challenge, redirect, scope string
}

// A Server is the stand-in.
type Server struct {
	faults        *faults.Injector
	origin        string // the only one that it redirects to
	started       time.Time
	mux           *http.ServeMux
	redeeming     sync.Mutex
	codes, tokens *lru.Cache[string, grant]
}

// New returns a stand-in that signs visitors in to the portal at origin.
func New(origin string, injector *faults.Injector, now time.Time) *Server {
	const maxGrants = 10_000
	s := &Server{faults: injector, origin: origin, started: now, mux: http.NewServeMux()}
	s.codes, _ = lru.New[string, grant](maxGrants) // it fails only on a size below 1
	s.tokens, _ = lru.New[string, grant](maxGrants)
	s.mux.HandleFunc(
		"GET /oauth2/authorize",
		func(w http.ResponseWriter, _ *http.Request) { _ = consentPage.Execute(w, nil) },
	)
	s.mux.HandleFunc("POST /oauth2/authorize", s.consent)
	s.mux.HandleFunc("POST /api/oauth2/token", s.redeem)
	s.mux.HandleFunc("GET /api/v10/users/@me", s.withToken("identify", user))
	s.mux.HandleFunc("GET /api/v10/users/@me/guilds/{guild}/member", s.withToken("guilds.members.read", member))
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !strings.HasPrefix(r.URL.Path, "/api/") {
		s.mux.ServeHTTP(w, r)
		return
	}
	s.faults.Serve(w, r, faults.Call{Service: "discord", Operation: path.Base(r.URL.Path)}, s.mux)
}

var consentPage = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>Stand-in Discord</title>
<body style="font: 1rem/2.2 system-ui; max-width: 26rem; margin: 3rem auto; padding: 0 1rem">
<h1>Stand-in Discord</h1><p>This is the sandbox. Sign in as anyone.</p>
<form method="post">
<label>Name <input name="name" value="visitor" required autofocus></label><br>
<label>Account age in days <input name="age" type="number" value="365" min="0" max="3650"></label><br>
<label>In the server <select name="membership"><option>member<option>pending<option>outsider</select></label><br>
<button id="authorize">Authorize</button> <button name="deny" value="1">Cancel</button>
</form></html>`))

func (s *Server) consent(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	g := grant{
		name: r.PostFormValue("name"), membership: cmp.Or(r.PostFormValue("membership"), "member"),
		challenge: query.Get("code_challenge"), redirect: query.Get("redirect_uri"), scope: query.Get("scope"),
	}
	days, err := strconv.Atoi(cmp.Or(r.PostFormValue("age"), "365"))
	if err != nil || query.Get("client_id") != Credentials.ClientID || query.Get("code_challenge_method") != "S256" ||
		!strings.HasPrefix(g.redirect, s.origin+"/") {
		http.Error(
			w,
			"Invalid age, client, PKCE method or redirect. Open the portal at "+s.origin+".",
			http.StatusBadRequest,
		)
		return
	}
	// One name and age always give one id, with the account's creation time where Discord puts it.
	created := s.started.AddDate(0, 0, -days).UnixMilli() - portal.DiscordEpochMillis
	g.id = fmt.Sprint(uint64(created)<<22 | uint64(crc32.ChecksumIEEE([]byte(g.name))>>10))

	answer := url.Values{"state": {query.Get("state")}}
	if r.PostFormValue("deny") != "" {
		answer.Set("error", "access_denied")
	} else {
		answer.Set("code", rand.Text())
		s.codes.Add(answer.Get("code"), g)
	}
	http.Redirect(w, r, g.redirect+"?"+answer.Encode(), http.StatusSeeOther)
}

type tokenReply struct {
	AccessToken string `json:"access_token,omitempty"`
	TokenType   string `json:"token_type,omitempty"`
	Error       string `json:"error,omitempty"`
}

func (s *Server) redeem(w http.ResponseWriter, r *http.Request) {
	code := r.PostFormValue("code")
	s.redeeming.Lock()
	g, issued := s.codes.Get(code)
	s.codes.Remove(code)
	s.redeeming.Unlock()

	id, secret, _ := r.BasicAuth()
	switch {
	case (portal.DiscordCredentials{ClientID: id, ClientSecret: secret}) != Credentials:
		faults.WriteJSON(w, http.StatusUnauthorized, tokenReply{Error: "invalid_client"})
	case !issued || g.redirect != r.PostFormValue("redirect_uri") || g.challenge != oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")):
		faults.WriteJSON(w, http.StatusBadRequest, tokenReply{Error: "invalid_grant"})
	default:
		token := "discord-token-" + rand.Text()
		s.tokens.Add(token, g)
		faults.WriteJSON(w, http.StatusOK, tokenReply{AccessToken: token, TokenType: "Bearer"})
	}
}

func (s *Server) withToken(scope string, answer func(grant) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		g, _ := s.tokens.Get(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if !strings.Contains(g.scope, scope) {
			http.Error(w, `{"code": 0, "message": "401: Unauthorized"}`, http.StatusUnauthorized)
			return
		}
		status, body := answer(g)
		faults.WriteJSON(w, status, body)
	}
}

func user(g grant) (int, any) {
	return http.StatusOK, struct {
		ID       string `json:"id"`
		Username string `json:"username"`
	}{g.id, g.name}
}

func member(g grant) (int, any) {
	if g.membership == "outsider" {
		return http.StatusNotFound, struct {
			Code int `json:"code"`
		}{10004}
	}
	return http.StatusOK, struct {
		Pending bool `json:"pending"`
	}{g.membership == "pending"}
}
