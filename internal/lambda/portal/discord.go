package portal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/oauth2"
)

const (
	// DiscordURL is the real Discord.
	DiscordURL = "https://discord.com"
	// DiscordEpochMillis is what the time in a Discord id counts from.
	DiscordEpochMillis = 1420070400000

	discordTimeout = 6 * time.Second

	// Discord's codes for a visitor who is not in a server.
	unknownGuild, unknownMember = 10004, 10007
)

// A discordReply holds the fields that we read from any of Discord's replies.
type discordReply struct {
	ID         string `json:"id"`
	Username   string `json:"username"`
	GlobalName string `json:"global_name"`
	Pending    bool   `json:"pending"`
	Code       int    `json:"code"`
}

// identify finds out who the visitor is and applies the gates. Their token is used here and dropped.
func (v *visit) identify(code, verifier string) (session, error) {
	oauth, err := v.oauth()
	if err != nil {
		return session{}, err
	}
	ctx, cancel := context.WithTimeout(v.r.Context(), discordTimeout)
	defer cancel()
	token, err := oauth.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](
		err,
	); ok &&
		(refusal.ErrorCode == "invalid_grant" || refusal.ErrorCode == "invalid_request") {
		return session{}, errSignInExpired
	} else if ok {
		// The library's own message quotes the reply, which could hold a token.
		return session{}, fmt.Errorf(
			"%w: the token endpoint answered %d %q",
			errDiscord,
			refusal.Response.StatusCode,
			refusal.ErrorCode,
		)
	} else if err != nil {
		return session{}, fmt.Errorf("%w: %w", errDiscord, err)
	}
	client := oauth.Client(ctx, token)

	user, err := v.askDiscord(ctx, client, "/users/@me")
	if err != nil {
		return session{}, err
	}
	id, err := strconv.ParseUint(user.ID, 10, 64)
	if err != nil {
		return session{}, fmt.Errorf("%w: the user has no id", errDiscord)
	}
	created := time.UnixMilli(int64(id>>22) + DiscordEpochMillis)
	if days := v.portal.settings.MinAccountAgeDays; days > 0 && v.portal.now().Before(created.AddDate(0, 0, days)) {
		return session{}, tooYoung(days)
	}
	return session{strconv.FormatUint(id, 10), cmp.Or(user.GlobalName, user.Username)}, v.checkMembership(ctx, client)
}

// checkMembership says "not a member" only when Discord has said so in as many words.
func (v *visit) checkMembership(ctx context.Context, client *http.Client) error {
	if v.portal.settings.GuildID == "" {
		return nil
	}
	member, err := v.askDiscord(ctx, client, "/users/@me/guilds/"+v.portal.settings.GuildID+"/member")
	switch {
	case member.Code == unknownGuild || member.Code == unknownMember:
		return errNotAMember
	case err != nil:
		return err
	case member.Pending:
		return errNotScreened
	}
	return nil
}

func (v *visit) askDiscord(ctx context.Context, client *http.Client, path string) (reply discordReply, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, v.portal.discordURL+"/api/v10"+path, nil)
	if err != nil {
		return reply, err
	}
	response, err := client.Do(request)
	if err != nil {
		return reply, fmt.Errorf("%w: %w", errDiscord, err)
	}
	defer response.Body.Close()
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&reply) != nil ||
		response.StatusCode != http.StatusOK {
		return reply, fmt.Errorf("%w: %s answered %d", errDiscord, path, response.StatusCode)
	}
	return reply, nil
}
