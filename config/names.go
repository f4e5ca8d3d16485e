package config

import (
	"fmt"
	"regexp"
)

// Headers that carry credentials. WAF needs them in lower case.
const (
	KeyHeader   = "x-api-key"
	TokenHeader = "x-internal-token"
)

// MaxKeys is how many API keys an account may hold in a region. AWS does not raise it.
const MaxKeys = 10_000

// envName keeps the longest derived name within every service's limit.
var envName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,23}$`)

// Names derives the names of an environment's resources. Deployed stacks and their readers
// depend on them, so changing one is a breaking change.
type Names struct {
	// Name is the environment's, and the stage's.
	Name string
}

// Resource names something that belongs to the environment.
func (n Names) Resource(part string) string { return "prices-" + n.Name + "-" + part }

// ComputeStack holds functions and data.
func (n Names) ComputeStack() string { return "Prices-" + n.Name + "-Compute" }

// GatewayStack holds the API and everything that limits it.
func (n Names) GatewayStack() string { return "Prices-" + n.Name + "-ApiGateway" }

// APIName is the REST API's, which its metrics are filed under.
func (n Names) APIName() string { return n.Resource("api") }

// Plan is the self-service usage plan.
func (n Names) Plan() string { return "pricing-api-free-" + n.Name }

// StackKey is the one key that the stack itself puts on the plan.
func (n Names) StackKey() string { return n.Resource("selfservice-key") }

// TierPlan is the usage plan of a manual tier.
func (n Names) TierPlan(tier string) string { return n.Resource("tier-" + tier) }

// PortalTable maps Discord accounts to keys.
func (n Names) PortalTable() string { return n.Resource("portal") }

// PlanIDParameter holds the self-service plan's id.
func (n Names) PlanIDParameter() string { return n.parameter("pricing-api-free-plan-id") }

// APIIDParameter holds the REST API's id.
func (n Names) APIIDParameter() string { return n.parameter("api-gateway-id") }

// URLParameter holds the stage's URL.
func (n Names) URLParameter() string { return n.parameter("api-url") }

// StackKeyIDParameter holds the id of the stack's own key.
func (n Names) StackKeyIDParameter() string { return n.parameter("selfservice-key-id") }

// TokenSecret holds one version of the internal token.
func (n Names) TokenSecret(version int) string {
	return n.secret(fmt.Sprintf("internal-token/v%d", version))
}

// MarkerSecret holds the text that manual-tier key values begin with.
func (n Names) MarkerSecret() string { return n.secret("manual-key-marker") }

// DiscordSecret holds the Discord application's credentials.
func (n Names) DiscordSecret() string { return n.secret("discord") }

// SessionSecret seals the portal's cookies.
func (n Names) SessionSecret() string { return n.secret("portal/session") }

// MetricNamespace holds the environment's own CloudWatch metrics.
func (n Names) MetricNamespace() string { return "Prices/" + n.Name }

func (n Names) parameter(leaf string) string { return "/" + n.secret(leaf) }
func (n Names) secret(leaf string) string    { return "prices/" + n.Name + "/" + leaf }

// TokenSecrets names every accepted version of the internal token, for firewall and authorizer alike.
func (e *Env) TokenSecrets() []string {
	names := make([]string, len(e.TokenVersions))
	for i, version := range e.TokenVersions {
		names[i] = e.TokenSecret(version)
	}
	return names
}
