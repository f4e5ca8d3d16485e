package portal

import (
	"context"
	"crypto/sha512"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/gorilla/securecookie"

	"prices-api/config"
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

func newRemoteSettings(cfg aws.Config, names config.Names, now func() time.Time) *remoteSettings {
	parameters, secrets := ssm.NewFromConfig(cfg), secretsmanager.NewFromConfig(cfg)
	secret := func(ctx context.Context, name string) ([]byte, error) {
		out, err := secrets.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &name})
		if err != nil {
			return nil, err
		}
		return []byte(aws.ToString(out.SecretString)), nil
	}
	s := &remoteSettings{}
	s.planID.now, s.discord.now, s.cookies.now = now, now, now

	s.planID.load = func(ctx context.Context) (string, error) {
		out, err := parameters.GetParameter(ctx, &ssm.GetParameterInput{Name: aws.String(names.PlanIDParameter())})
		if err != nil {
			return "", err
		}
		return aws.ToString(out.Parameter.Value), nil
	}
	s.discord.load = func(ctx context.Context) (credentials DiscordCredentials, err error) {
		value, err := secret(ctx, names.DiscordSecret())
		if _, empty := errors.AsType[*types.ResourceNotFoundException](err); empty {
			return credentials, nil
		}
		_ = json.Unmarshal(value, &credentials) // a malformed secret is one that is not set up, and the error could quote it
		return credentials, err
	}
	s.cookies.load = func(ctx context.Context) (*securecookie.SecureCookie, error) {
		value, err := secret(ctx, names.SessionSecret())
		if err != nil || len(value) == 0 {
			return nil, errors.Join(errors.New("the session secret cannot be read"), err)
		}
		keys := sha512.Sum512(value)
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
