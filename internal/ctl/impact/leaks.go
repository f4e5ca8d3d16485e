package impact

import (
	"regexp"
	"slices"

	"prices-api/internal/assembly"
	"prices-api/internal/waf"
)

var logsKeyValue = regexp.MustCompile(`\$context\.identity\.apiKey\b`)

// leaks are the ways that a template can expose a key or a token.
var leaks = []struct {
	id, message string
	in          func(*assembly.FrontDoor) bool
}{
	{"access-log", "The access log would hold key values.", func(d *assembly.FrontDoor) bool {
		return d.Stage != nil && logsKeyValue.MatchString(d.Stage.AccessLogSetting.Format)
	}},
	{
		"data-trace",
		"Data tracing would log whole requests, keys and tokens included.",
		func(d *assembly.FrontDoor) bool {
			return d.Stage != nil &&
				slices.ContainsFunc(
					d.Stage.MethodSettings,
					func(s assembly.MethodSetting) bool { return s.DataTraceEnabled },
				)
		},
	},
	{"waf-samples", "WAF's sampled requests would show keys and tokens.", func(d *assembly.FrontDoor) bool {
		return d.Firewall != nil && (d.Firewall.VisibilityConfig.SampledRequestsEnabled ||
			slices.ContainsFunc(d.Firewall.Rules, func(r waf.Rule) bool { return r.VisibilityConfig.SampledRequestsEnabled }))
	}},
	{"template", "A key's or a secret's value is written in the template.", func(d *assembly.FrontDoor) bool {
		return slices.ContainsFunc(assembly.Sorted(d.Keys), func(k *assembly.Key) bool { return k.Value != "" }) ||
			slices.ContainsFunc(
				assembly.Sorted(d.Secrets),
				func(s *assembly.Secret) bool { return s.SecretString != "" },
			)
	}},
}

func (c *comparison) checkLeaks() {
	for _, leak := range leaks {
		if leak.in(c.after) && !leak.in(c.before) {
			c.add(Unprotected, "leak", leak.id, "%s", leak.message)
		}
	}
}
