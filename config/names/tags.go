package names

// TagEnvironment says whose a key or plan is, to a listing and to IAM.
func (n Env) TagEnvironment() string { return n.Product + ":environment" }

// TagIssuer says who made a key or plan. IAM confines the portal to its own.
func (n Env) TagIssuer() string { return n.Product + ":issuer" }

// TagTier says which tier a key or plan belongs to.
func (n Env) TagTier() string { return n.Product + ":tier" }

// TagSuspended tells a key that an operator disabled from one that is not enabled yet.
func (n Env) TagSuspended() string { return n.Product + ":suspended" }

// Values of TagIssuer.
const (
	IssuerStack    = "stack"
	IssuerPortal   = "portal"
	IssuerOperator = "pricesctl"
)

// FreeTier is the TagTier of keys on the self-service plan. No manual tier may take the name.
const FreeTier = "free"

// KeyTags are the tags of a key or plan in this environment.
func (n Env) KeyTags(issuer, tier string) map[string]string {
	return map[string]string{n.TagEnvironment(): n.Name, n.TagIssuer(): issuer, n.TagTier(): tier}
}

// TagShown is IssuerPortal on a manual key that the portal may show to its holder.
func (n Env) TagShown() string { return n.Product + ":shown-in" }
