package impact

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"prices-api/config/routing"
	"prices-api/internal/assembly"
)

// stateless types hold nothing that a deploy cannot make again. What they do to callers is checked elsewhere.
var stateless = strings.Fields(`
	AWS::ApiGateway::Account AWS::ApiGateway::Authorizer AWS::ApiGateway::Deployment AWS::ApiGateway::GatewayResponse
	AWS::ApiGateway::Method AWS::ApiGateway::Resource AWS::ApiGateway::RestApi AWS::ApiGateway::Stage AWS::ApiGateway::UsagePlanKey
	AWS::CDK::Metadata AWS::CloudWatch::Alarm AWS::CloudWatch::Dashboard AWS::IAM::Policy AWS::IAM::Role
	AWS::Lambda::Function AWS::Lambda::Permission AWS::Logs::MetricFilter AWS::Logs::QueryDefinition
	AWS::SNS::Subscription AWS::SNS::TopicPolicy AWS::WAFv2::WebACL AWS::WAFv2::WebACLAssociation`)

// replacedBy lists, for each stateful type that we know, what loses its contents besides a new name.
var replacedBy = map[string][]string{
	"AWS::DynamoDB::Table":        {"KeySchema", "LocalSecondaryIndexes"},
	"AWS::Logs::LogGroup":         {},
	"AWS::S3::Bucket":             {},
	"AWS::SNS::Topic":             {"FifoTopic"},
	"AWS::SQS::Queue":             {"FifoQueue"},
	"AWS::SSM::Parameter":         {},
	"AWS::SecretsManager::Secret": {"GenerateSecretString", "SecretString"},
}

func (c *comparison) checkStacks() {
	for _, old := range c.before.Env.Stacks {
		switch now := c.after.Env.Stack(old.Name); {
		case now == nil:
		case now.Region != old.Region || (now.Account != old.Account && now.Account != "" && old.Account != ""):
			c.add(
				CutOff,
				"stack-moved",
				old.Name,
				"%s moves from %s/%s to %s/%s. It starts empty there, with a new URL and no keys.",
				old.Name,
				old.AccountID(),
				old.Region,
				now.AccountID(),
				now.Region,
			)
		case old.TerminationProtection && !now.TerminationProtection:
			c.add(Unprotected, "termination-protection", old.Name, "%s loses its termination protection.", old.Name)
		}
	}
}

// checkExports goes by the imports that are deployed, since the exporting stack is updated first.
func (c *comparison) checkExports() {
	for _, importer := range slices.Concat(c.before.Env.Stacks, c.after.Env.Stacks) {
		imports := importer.Imports()
		for _, old := range c.before.Env.Stacks {
			for _, name := range slices.Sorted(maps.Keys(old.Exports())) {
				if now := c.after.Env.Stack(
					old.Name,
				); imports[name] && now != nil &&
					c.after.Env.Export(now, name) != c.before.Env.Export(old, name) {
					c.add(
						BreaksDeploy,
						"export-dropped",
						name,
						"The export %s is dropped or changed while %s imports it, so the deploy fails.",
						name,
						importer.Name,
					)
				}
			}
		}
	}
}

func (c *comparison) checkPaths() {
	variables := map[string]string{}
	for route := range c.after.Paths {
		if parent, segment := path.Split(route); routing.IsVariable(segment) {
			variables[parent] = segment
		}
	}
	for _, route := range slices.Sorted(maps.Keys(c.before.Paths)) {
		parent, segment := path.Split(route)
		if renamed := variables[parent]; routing.IsVariable(segment) && renamed != "" && renamed != segment {
			c.add(
				BreaksDeploy,
				"variable-renamed",
				route,
				"%s becomes %s. A path has room for one variable and CloudFormation creates before it deletes, so the deploy fails. Keep the old name.",
				route,
				parent+renamed,
			)
		} else if now := c.after.Paths[route]; now != nil && now.ID != c.before.Paths[route].ID {
			c.nameMoves(route, c.before.Paths[route], now)
		}
	}
}

func (c *comparison) nameMoves(name string, old, now *assembly.Resource) {
	c.add(
		BreaksDeploy,
		"name-moved",
		name,
		"%s moves from %s to the new logical id %s. It would exist twice, so the deploy fails.",
		name,
		old.ID,
		now.Address(),
	)
}

func (c *comparison) checkResources() {
	named := map[string]*assembly.Resource{}
	for _, now := range c.after.Env.Resources() {
		named[now.Type+now.FixedName()] = now
	}
	for _, old := range c.before.Env.Resources() {
		now, name := c.after.Env.Counterpart(old), old.FixedName()
		if heir := named[old.Type+name]; name != "" && heir != nil && heir != now {
			c.nameMoves(name, old, heir)
		}
		if now != nil && isRetained(old) && !isRetained(now) {
			c.add(Unprotected, "not-retained", old.ID, "%s would no longer outlive its stack.", old.ID)
		}
		if !c.explained[old] && !slices.Contains(stateless, old.Type) {
			c.checkStateful(old, now)
		}
	}
}

func isRetained(r *assembly.Resource) bool { return strings.HasPrefix(r.DeletionPolicy, "Retain") }

func (c *comparison) checkStateful(old, now *assembly.Resource) {
	what := strings.TrimSpace(old.Type + " " + old.ID + " " + old.FixedName())
	fate := "What it holds is lost."
	if isRetained(old) {
		fate = "The old one is retained, but nothing uses it any more."
	}
	if now == nil {
		c.add(BreaksDeploy, "deleted", old.ID, "%s is deleted. %s", what, fate)
		return
	}
	triggers, familiar := replacedBy[old.Type]
	changed := changedProperties(old, now)
	replaces := func(property string) bool {
		return slices.Contains(triggers, property) ||
			(!familiar && (strings.HasSuffix(property, "Name") || strings.HasSuffix(property, "Identifier")))
	}
	switch {
	case old.FixedName() != now.FixedName() || slices.ContainsFunc(changed, replaces):
		c.add(
			BreaksDeploy,
			"replaced",
			old.ID,
			"%s is replaced, because of its %s. %s",
			what,
			strings.Join(changed, ", "),
			fate,
		)
	case !familiar && changed != nil:
		c.add(
			Unknown,
			"unfamiliar",
			old.ID,
			"%s changes its %s, which may replace it. Check with cdk diff.",
			what,
			strings.Join(changed, ", "),
		)
	}
}

func changedProperties(old, now *assembly.Resource) (changed []string) {
	for _, properties := range []map[string]any{old.Properties, now.Properties} {
		for name := range properties {
			if name != "Tags" && !reflect.DeepEqual(old.Properties[name], now.Properties[name]) {
				changed = append(changed, name)
			}
		}
	}
	slices.Sort(changed)
	return slices.Compact(changed)
}

// checkUnmodelled refuses to vouch for a resource that changes and that we do not fully understand.
func (c *comparison) checkUnmodelled() {
	for _, sides := range [][2]*assembly.FrontDoor{{c.before, c.after}, {c.after, c.before}} {
		for _, u := range sides[0].Unmodelled {
			if other := sides[1].Env.Counterpart(
				u.Resource,
			); other == nil || changedProperties(u.Resource, other) != nil ||
				other.Condition != u.Resource.Condition {
				c.add(
					Unknown,
					"unmodelled",
					u.Resource.ID,
					"%s changes, and has %s, whose effect on callers is not modelled.",
					u.Resource.ID,
					u.Feature,
				)
			}
		}
	}
}
