package sandbox

import (
	"encoding/json"
	"net/http"

	"prices-api/internal/lambda/apidocs"
	"prices-api/internal/lambda/portal"
	"prices-api/internal/sandbox/discord"
	"prices-api/internal/sandbox/gateway"
)

func (s *Sandbox) newAPIDocs(f host) (gateway.Handler, error) {
	docs, err := apidocs.Open(s.codeOf(f.function))
	return docs.Handle, err
}

func (s *Sandbox) newPortal(f host) (gateway.Handler, error) {
	p, err := portal.New(f.aws, f.getenv, s.signInURL, f.log, s.Clock.Now)
	return p.Handle, err
}

// signInSecrets holds what an operator would store after a first deploy, by the secret's name.
func (s *Sandbox) signInSecrets(options Options) map[string]string {
	if options.NoDiscord {
		return nil
	}
	credentials, _ := json.Marshal(discord.Credentials) // two strings always encode
	return map[string]string{s.Door.Env.Names.DiscordSecret(): string(credentials)}
}

// signInStandIn is served at signInURL, and sends visitors back to origin.
func (s *Sandbox) signInStandIn(origin string) http.Handler {
	return discord.New(origin, &s.Faults, s.Clock.Now())
}
