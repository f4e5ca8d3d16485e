package portal

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"

	"golang.org/x/oauth2"

	"prices-api/internal/customers"
)

func (v *visit) oauth() (*oauth2.Config, error) {
	credentials, err := v.portal.remote.discord.get(v.r.Context())
	if err != nil {
		return nil, err
	}
	if !credentials.isSet() {
		return nil, errNotSetUp
	}
	scopes := []string{"identify"}
	if v.portal.settings.GuildID != "" {
		scopes = append(scopes, "guilds.members.read")
	}
	return &oauth2.Config{
		ClientID:     credentials.ClientID,
		ClientSecret: credentials.ClientSecret,
		Scopes:       scopes,
		RedirectURL:  v.url.Origin + v.path("/callback"),
		Endpoint: oauth2.Endpoint{
			AuthURL:   v.portal.discordURL + "/oauth2/authorize",
			TokenURL:  v.portal.discordURL + "/api/oauth2/token",
			AuthStyle: oauth2.AuthStyleInHeader,
		},
	}, nil
}

func (v *visit) login() error {
	oauth, err := v.oauth()
	if err != nil {
		return err
	}
	started := attempt{State: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	if err := attemptCookie.write(v, started); err != nil {
		return err
	}
	return v.redirect(oauth.AuthCodeURL(started.State, oauth2.S256ChallengeOption(started.Verifier)))
}

func (v *visit) callback() error {
	// State is checked before Discord is called, which bans an address that sends it many bad requests.
	query := v.r.URL.Query()
	started, err := attemptCookie.read(v)
	if errors.Is(err, errNoCookie) ||
		(err == nil && subtle.ConstantTimeCompare([]byte(started.State), []byte(query.Get("state"))) != 1) {
		return errSignInExpired
	} else if err != nil {
		return err
	}
	attemptCookie.clear(v)
	if query.Get("code") == "" {
		return errSignInCancelled
	}
	visitor, err := v.identify(query.Get("code"), started.Verifier)
	if err != nil {
		return err
	}
	// The session comes first, so that if issuing fails the visitor can retry without Discord.
	if err := sessionCookie.write(v, visitor); err != nil {
		return err
	}
	if err := v.portal.accounts.Ensure(
		v.r.Context(),
		"discord-"+visitor.DiscordID,
	); err != nil &&
		!errors.Is(err, customers.ErrBusy) {
		return err
	}
	return v.redirect(v.path(""))
}

func (v *visit) logout() error {
	sessionCookie.clear(v)
	return v.redirect(v.path(""))
}
