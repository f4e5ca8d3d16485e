// Package names holds the product's name, and every name that is made from it. Deployed stacks and their
// readers depend on these, so changing one is a breaking change.
//
// It imports nothing of ours, so that a function can know a name without linking a YAML reader.
package names

import (
	"fmt"
	"strings"
)

// DefaultProduct begins the name of every stack, resource, parameter, secret and tag, unless productName is set.
const DefaultProduct = "prices"

// Env derives the names of an environment's resources.
type Env struct {
	Product string
	// Name is the environment's, and the stage's.
	Name string
}

// For returns the names of an environment of the default product.
func For(env string) Env { return Env{Product: DefaultProduct, Name: env} }

// Resource names something that belongs to the environment.
func (n Env) Resource(part string) string { return n.Product + "-" + n.Name + "-" + part }

// APIName is the REST API's, which its metrics are filed under.
func (n Env) APIName() string { return n.Resource("api") }

// Plan is the self-service usage plan.
func (n Env) Plan() string {
	if n.Product == DefaultProduct {
		return "pricing-api-free-" + n.Name
	}
	return n.Product + "-api-free-" + n.Name
}

// StackKey is the one key that the stack itself puts on the plan.
func (n Env) StackKey() string { return n.Resource("selfservice-key") }

// TierPlan is the usage plan of a manual tier.
func (n Env) TierPlan(tier string) string { return n.Resource("tier-" + tier) }

// PortalTable maps Discord accounts to keys.
func (n Env) PortalTable() string { return n.Resource("portal") }

// PlanIDParameter holds the self-service plan's id.
func (n Env) PlanIDParameter() string { return n.parameter("pricing-api-free-plan-id") }

// APIIDParameter holds the REST API's id.
func (n Env) APIIDParameter() string { return n.parameter("api-gateway-id") }

// HostsParameter holds every Host as JSON. It exists only in an environment with a domain.
func (n Env) HostsParameter() string { return n.parameter("api-hosts") }

// URLParameter holds a URL that reaches the API.
func (n Env) URLParameter() string { return n.parameter("api-url") }

// StackKeyIDParameter holds the id of the stack's own key.
func (n Env) StackKeyIDParameter() string { return n.parameter("selfservice-key-id") }

// TokenSecret holds one version of the internal token.
func (n Env) TokenSecret(version int) string {
	return n.secret(fmt.Sprintf("internal-token/v%d", version))
}

// MarkerSecret holds the text that manual-tier key values begin with.
func (n Env) MarkerSecret() string { return n.secret("manual-key-marker") }

// DiscordSecret holds the Discord application's credentials.
func (n Env) DiscordSecret() string { return n.secret("discord") }

// SessionSecret seals the portal's cookies.
func (n Env) SessionSecret() string { return n.secret("portal/session") }

// MetricNamespace holds the environment's own CloudWatch metrics.
func (n Env) MetricNamespace() string { return n.title() + "/" + n.Name }

func (n Env) parameter(leaf string) string { return "/" + n.secret(leaf) }
func (n Env) secret(leaf string) string    { return n.Product + "/" + n.Name + "/" + leaf }

// IsOfAnotherEnvironment reports whether a resource's name is the product's, but not this environment's.
func (n Env) IsOfAnotherEnvironment(resource string) bool {
	return strings.HasPrefix(resource, n.Product+"-") && !strings.HasPrefix(resource, n.Resource(""))
}
