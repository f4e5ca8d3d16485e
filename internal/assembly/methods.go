package assembly

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"prices-api/config/limits"
	"prices-api/config/names"
)

const maxPathDepth = 100

func (d *FrontDoor) readMethods() {
	resources := readAll[pathResource](d, "AWS::ApiGateway::Resource")
	pathOf := func(id string) (path string) {
		for depth := 0; resources[id] != nil && depth < maxPathDepth; depth++ {
			path, id = "/"+resources[id].PathPart+path, resources[id].ParentID
		}
		if !strings.HasSuffix(id, ".RootResourceId") {
			d.fail("%s: the path %.80q does not lead back to the API's root", d.Env.Name, path)
		}
		return cmp.Or(path, "/")
	}
	d.Paths = map[string]*Resource{}
	for id, resource := range resources {
		d.Paths[pathOf(id)] = resource.Resource
	}
	for _, m := range Sorted(readAll[Method](d, "AWS::ApiGateway::Method")) {
		m.Path = pathOf(m.ResourceID)
		m.Setting = d.Stage.settingFor(m)
		d.Methods = append(d.Methods, m)
		d.checkMethod(m)
	}
	slices.SortStableFunc(d.Methods, func(a, b *Method) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.HTTPMethod, b.HTTPMethod))
	})
}

func (d *FrontDoor) checkMethod(m *Method) {
	switch authorizer := d.Authorizers[m.AuthorizerID]; {
	case m.HTTPMethod == "ANY":
		d.unmodelled(m.Resource, "the verb ANY")
	case m.Integration.Type != "MOCK" && (m.Integration.Type != "AWS_PROXY" || d.FunctionAt(m.Integration.URI) == nil):
		d.unmodelled(m.Resource, "an integration of type %q that is not a function of these stacks", m.Integration.Type)
	case !m.IsAuthorized():
	case m.AuthorizationType != "CUSTOM" || authorizer == nil:
		d.unmodelled(m.Resource, "the authorization type %q without an authorizer of these stacks", m.AuthorizationType)
	case authorizer.Type != "TOKEN" || d.FunctionAt(authorizer.AuthorizerURI) == nil:
		d.unmodelled(
			authorizer.Resource,
			"an authorizer of type %q that is not a TOKEN function of these stacks",
			authorizer.Type,
		)
	}
}

// Default returns the entry for methods that have none of their own.
func (s *Stage) Default() MethodSetting { return s.entry("*", "/*", MethodSetting{}) }

func (s *Stage) settingFor(m *Method) MethodSetting {
	path := "/" + strings.ReplaceAll(m.Path, "/", "~1")
	if m.Path == "/" {
		path = "/"
	}
	return s.entry(m.HTTPMethod, path, s.Default())
}

func (s *Stage) entry(verb, path string, fallback MethodSetting) MethodSetting {
	if s != nil {
		for _, setting := range s.MethodSettings {
			if setting.HTTPMethod == verb && setting.ResourcePath == path {
				return setting
			}
		}
	}
	return fallback
}

// Throttle returns the entry's limit, if it states one.
func (s MethodSetting) Throttle() (limits.Throttle, bool) {
	return statedThrottle(s.ThrottlingRateLimit, s.ThrottlingBurstLimit)
}

// Limit returns the plan's limit for each key, if it states one.
func (p *Plan) Limit() (limits.Throttle, bool) {
	return statedThrottle(p.Throttle.RateLimit, p.Throttle.BurstLimit)
}

func statedThrottle(rate *float64, burst *int) (limits.Throttle, bool) {
	if rate == nil || burst == nil || *rate < 0 || *burst < 0 {
		return limits.Throttle{}, false
	}
	return limits.Throttle{Rate: *rate, Burst: *burst}, true
}

// Name is the method as config spells it.
func (m *Method) Name() string { return m.HTTPMethod + " " + m.Path }

// IsAuthorized reports whether something other than a key guards the method.
func (m *Method) IsAuthorized() bool {
	return m.AuthorizationType != "" && m.AuthorizationType != "NONE"
}

// CacheTTL returns how many seconds the stage keeps a method's replies.
func (d *FrontDoor) CacheTTL(m *Method) int {
	const awsDefault = 300
	switch {
	case d.Stage == nil || !d.Stage.CacheClusterEnabled || !m.Setting.CachingEnabled:
		return 0
	case m.Setting.HTTPMethod == "*" && m.HTTPMethod != "GET": // a stage-wide cache covers only GET
		return 0
	case m.Setting.CacheTTLInSeconds == nil:
		return awsDefault
	}
	return *m.Setting.CacheTTLInSeconds
}

// FunctionAt returns the function that an integration or authorizer URI invokes, or nil.
func (d *FrontDoor) FunctionAt(uri string) *Function {
	_, name, _ := strings.Cut(strings.TrimSuffix(uri, "/invocations"), ":function:")
	return d.Functions[name]
}

// MethodARN is what permissions and authorizer policies are matched against.
func (d *FrontDoor) MethodARN(verb, path string) string {
	return d.executeARN(d.Stage.StageName + "/" + verb + path)
}

func (d *FrontDoor) executeARN(rest string) string {
	stack := d.Stage.Resource.Stack
	return fmt.Sprintf("arn:aws:execute-api:%s:%s:%s/%s", stack.Region, stack.AccountID(), d.Stage.RestAPIID, rest)
}

// MayInvoke reports whether the gateway has permission for each function that a method needs.
func (d *FrontDoor) MayInvoke(m *Method) bool {
	if authorizer := d.Authorizers[m.AuthorizerID]; m.IsAuthorized() && authorizer != nil &&
		!d.permits(authorizer.AuthorizerURI, d.executeARN("authorizers/"+m.AuthorizerID)) {
		return false
	}
	return d.permits(m.Integration.URI, d.MethodARN(m.HTTPMethod, m.Path))
}

func (d *FrontDoor) permits(uri, source string) bool {
	function := d.FunctionAt(uri)
	if function == nil {
		return !strings.Contains(uri, "import:")
	}
	for _, p := range d.permissions {
		onFunction := p.FunctionName == function.Resource.ARN() || p.FunctionName == function.Resource.PhysicalID()
		if onFunction && p.Principal == "apigateway.amazonaws.com" && Matches(cmp.Or(p.SourceArn, "*"), source) {
			return true
		}
	}
	return false
}

// Matches reports whether text fits an IAM pattern, in which * is any run of characters and ? any one.
func Matches(pattern, text string) bool {
	p, t, star, resume := 0, 0, -1, 0
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume, p = p, t, p+1
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == text[t]):
			p, t = p+1, t+1
		case star < 0:
			return false
		default:
			resume++
			p, t = star+1, resume
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// TokenSecrets names the secrets that the functions behind the API's authorizers accept.
func (d *FrontDoor) TokenSecrets() (secrets []string) {
	for _, function := range Sorted(d.Functions) {
		if list := function.Environment.Variables[names.TokenSecretsVariable]; list != "" &&
			function.Resource.Program() == names.Authorizer {
			secrets = append(secrets, strings.Split(list, ",")...)
		}
	}
	return secrets
}
