package config

// A Program is the code of one Lambda function. Ours are built from cmd/<program>.
type Program string

// The programs that an environment runs.
const (
	Sample     Program = "sample"
	Custom     Program = "custom" // the user's own handler
	Authorizer Program = "authorizer"
	APIDocs    Program = "apidocs"
	Portal     Program = "portal"
)

// ProgramMetadata labels each function in a template with its Program, for the tools that read templates.
const ProgramMetadata = "prices:program"

// PublishedFile is the published document's name in the package of APIDocs.
const PublishedFile = "openapi.json"

// Environment variables of our own functions.
const (
	TokenSecretsVariable   = "INTERNAL_TOKEN_SECRETS" // names, separated by commas
	PortalSettingsVariable = "PORTAL_SETTINGS"        // PortalSettings as JSON
)

// InternalPrincipal marks, in the access log, a call that the authorizer let in.
const InternalPrincipal = "internal"

// KeyCountField is the log field in which the portal reports how many keys exist.
const KeyCountField = "keyCount"

// PortalSettings is all that the portal knows of the configuration.
type PortalSettings struct {
	Env                  string     `json:"env"`
	Plan                 PlanLimits `json:"plan"`
	AddressPerMinute     int        `json:"addressRequestsPerMinute"`
	Example              Example    `json:"example"`
	GuildID              string     `json:"guildId"`
	MinAccountAgeDays    int        `json:"minAccountAgeDays"`
	ReplacementsPerMonth int        `json:"replacementsPerMonth"`
}

// PortalSettings derives the portal's settings.
func (e *Env) PortalSettings() PortalSettings {
	example, _ := e.Example(Keyed)
	return PortalSettings{
		Env: e.Name, Plan: e.PlanLimits(), AddressPerMinute: e.Limits().AddressPerMinute, Example: example,
		GuildID: e.PortalGuildID, MinAccountAgeDays: e.PortalMinAccountAgeDays, ReplacementsPerMonth: e.PortalReplacements,
	}
}

// HandlerProgram is the program behind the user's routes.
func (e *Env) HandlerProgram() Program {
	if e.Handler.Kind == SampleHandler {
		return Sample
	}
	return Custom
}

// Function names the Lambda function that runs a program.
func (n Names) Function(program Program) string {
	if program == Sample || program == Custom {
		return n.Resource("api-handler")
	}
	return n.Resource(string(program))
}

// Tags on keys and plans. They let a listing tell whose a key is, and IAM confine the portal.
const (
	TagEnvironment = "prices:environment"
	TagIssuer      = "prices:issuer"
	TagTier        = "prices:tier"
)

// Values of TagIssuer.
const (
	IssuerStack    = "stack"
	IssuerPortal   = "portal"
	IssuerOperator = "pricesctl"
)

// FreeTier is the TagTier of keys on the self-service plan. No manual tier may take the name.
const FreeTier = "free"

// KeyTags are the tags of a key or plan in this environment.
func (n Names) KeyTags(issuer, tier string) map[string]string {
	return map[string]string{TagEnvironment: n.Name, TagIssuer: issuer, TagTier: tier}
}
