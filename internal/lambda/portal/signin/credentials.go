package signin

import (
	"encoding/json"
	"errors"
	"strings"
)

// Credentials is the JSON that the operator stores in a provider's secret.
type Credentials struct {
	ClientID     string `json:"clientId"`
	ClientSecret string `json:"clientSecret"`
}

// ErrMalformedSecret says no more than this, since the parser's own message could quote the secret.
var ErrMalformedSecret = errors.New("the secret must be JSON with the strings clientId and clientSecret")

// ParseCredentials forgives what an editor or a paste adds: a byte order mark, and spaces round a value.
func ParseCredentials(secret string) (Credentials, error) {
	var c Credentials
	err := json.Unmarshal([]byte(strings.TrimPrefix(secret, "\ufeff")), &c)
	c.ClientID, c.ClientSecret = strings.TrimSpace(c.ClientID), strings.TrimSpace(c.ClientSecret)
	if err != nil || c.ClientID == "" || c.ClientSecret == "" {
		return Credentials{}, ErrMalformedSecret
	}
	return c, nil
}
