package portal

import (
	"context"
	"crypto/sha512"
	"encoding/json"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/gorilla/securecookie"

	"prices-api/config/names"
	"prices-api/internal/secrets"
)

// DiscordCredentials is the JSON that the operator stores in the Discord secret.
type DiscordCredentials struct {
	ClientID     string `json:"clientId"`
	ClientSecret string `json:"clientSecret"`
}

func (c DiscordCredentials) isSet() bool { return c.ClientID != "" && c.ClientSecret != "" }

// remoteSettings are read on first use, since a burst of cold starts that all read at once gets throttled.
type remoteSettings struct {
	planID  cached[string]
	discord cached[DiscordCredentials]
	cookies cached[*securecookie.SecureCookie]
}

func newRemoteSettings(cfg aws.Config, env names.Env, now func() time.Time) *remoteSettings {
	parameters, reader := ssm.NewFromConfig(cfg), secrets.NewReader(cfg)
	s := &remoteSettings{}
	s.planID.now, s.discord.now, s.cookies.now = now, now, now

	s.planID.load = func(ctx context.Context) (string, error) {
		out, err := parameters.GetParameter(ctx, &ssm.GetParameterInput{Name: aws.String(env.PlanIDParameter())})
		if err != nil {
			return "", err
		}
		return aws.ToString(out.Parameter.Value), nil
	}
	s.discord.load = func(ctx context.Context) (credentials DiscordCredentials, err error) {
		value, err := reader.Read(ctx, env.DiscordSecret())
		if secrets.IsUnset(err) {
			return credentials, nil
		}
		// A malformed secret is one that is not set up, and the error could quote it.
		_ = json.Unmarshal([]byte(value), &credentials)
		return credentials, err
	}
	s.cookies.load = func(ctx context.Context) (*securecookie.SecureCookie, error) {
		value, err := reader.Read(ctx, env.SessionSecret())
		if err != nil {
			return nil, err
		}
		keys := sha512.Sum512([]byte(value))
		return securecookie.New(keys[:32], keys[32:]).SetSerializer(securecookie.JSONEncoder{}), nil
	}
	return s
}

// A cached value is reloaded each minute, and outlives an outage. A failure is never cached,
// so on top of the SDK's own retries, the next request tries again.
type cached[T any] struct {
	load func(context.Context) (T, error)
	now  func() time.Time

	mu     sync.Mutex
	value  T
	loaded time.Time
}

func (c *cached[T]) get(ctx context.Context) (T, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.now().Sub(c.loaded) < time.Minute {
		return c.value, nil
	}
	value, err := c.load(ctx)
	if err == nil {
		c.value = value
	} else if c.loaded.IsZero() {
		return value, err
	}
	c.loaded = c.now()
	return c.value, nil
}
