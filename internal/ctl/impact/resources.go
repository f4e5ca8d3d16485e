package impact

import (
	"fmt"
	"slices"
	"strings"

	"prices-api/internal/assembly"
)

// checkResources accounts for each resource that is deleted or changed.
func (c *comparison) checkResources() {
	named := map[string]*assembly.Resource{}
	for _, now := range c.after.Resources {
		named[now.Type+now.FixedName()] = now
	}
	var deleted []string
	for _, old := range c.before.Resources {
		now, name := c.after.Env.Counterpart(old), old.FixedName()
		if heir := named[old.Type+name]; name != "" && heir != nil && heir != now {
			c.nameMoves(name, old, heir)
		}
		switch {
		case c.explained[old]:
		case now != nil:
			c.checkKept(old, now)
		case !c.checkDeleted(old) && !c.own[old] && !slices.Contains(plumbing, old.Type):
			deleted = append(deleted, describe(old))
		}
	}
	c.nameDeleted(deleted)
}

func (c *comparison) nameMoves(name string, old, now *assembly.Resource) {
	const message = "%s moves from %s to the new logical id %s. It would exist twice, so the deploy fails."
	c.add(BreaksDeploy, "name-moved", name+":"+now.ID, message, name, old.ID, now.Address())
}

func describe(r *assembly.Resource) string {
	return strings.TrimSpace(r.Type + " " + r.ID + " " + r.FixedName())
}

// plumbing comes and goes with other resources, and is not worth naming.
var plumbing = []string{"AWS::CDK::Metadata", "AWS::IAM::Policy", "AWS::Lambda::Permission", "AWS::Lambda::Version"}

// nameDeleted stops the deploy only if the stacks were made by another app: then nobody chose to delete anything.
func (c *comparison) nameDeleted(deleted []string) {
	if len(deleted) == 0 {
		return
	}
	list := strings.Join(deleted, ", ")
	isLabelled := func(r *assembly.Resource) bool { return r.Program() != "" }
	if slices.ContainsFunc(c.before.Resources, isLabelled) {
		c.add(Note, "deleted-quietly", "", "Deleted, and holding no data: %s.", list)
	} else {
		const message = "This app does not declare these, so the deploy deletes them: %s. docs/upgrade.md says how to keep them."
		c.add(BreaksDeploy, "not-declared", digest(list), message, list)
	}
}

// checkDeleted reports whether it has made a finding.
func (c *comparison) checkDeleted(old *assembly.Resource) bool {
	isHosts := old.FixedName() == c.before.Env.Names.HostsParameter() && len(c.after.Domains) == 0
	switch {
	case isHosts:
		return false // it goes with the last domain
	case c.holdsData(old):
		c.add(BreaksDeploy, "deleted", old.ID, "%s is deleted. %s", describe(old), fateOf(old.DeletionPolicy))
	case c.own[old] && slices.Contains(deletionIsChecked, old.Type):
		return false
	case c.own[old] || isCustom(old):
		c.add(Unknown, "deleted", old.ID, "%s is deleted, and what that does is not known.", describe(old))
	default:
		return false
	}
	return true
}

// isCustom marks a resource whose deletion runs somebody's code.
func isCustom(r *assembly.Resource) bool {
	return !strings.HasPrefix(r.Type, "AWS::") || r.Type == "AWS::CloudFormation::CustomResource"
}

func (c *comparison) holdsData(r *assembly.Resource) bool {
	_, stateful := replacements()[r.Type]
	return stateful || hasOurName(c.before, r)
}

func isRetained(policy string) bool {
	return strings.HasPrefix(policy, "Retain") || policy == "Snapshot"
}

func fateOf(policy string) string {
	if isRetained(policy) {
		return "The old one is retained, but nothing uses it any more."
	}
	return "What it holds is lost."
}

func (c *comparison) checkKept(old, now *assembly.Resource) {
	if !c.own[old] && !c.holdsData(old) {
		return
	}
	losesRetention := (isRetained(old.DeletionPolicy) && !isRetained(now.DeletionPolicy)) ||
		(isRetained(old.UpdateReplacePolicy) && !isRetained(now.UpdateReplacePolicy))
	if losesRetention && c.own[old] {
		c.add(Unprotected, "not-retained", old.ID, "%s would no longer outlive its stack, or its replacement.", old.ID)
	}
	if condition := c.after.Env.Condition(now); condition != true && condition != c.before.Env.Condition(old) {
		const message = "%s exists only if %s holds, which only the deploy can decide."
		c.add(Unknown, "conditional", old.ID+":"+digest(condition), message, describe(old), now.Condition)
	}
	ch := c.changeOf(old, now, nil)
	if c.holdsData(old) && c.checkReplaced(ch) {
		return
	}
	if c.own[old] && old.Type != "AWS::ApiGateway::Method" { // checkRoutes pairs those by the requests that they answer
		c.judge(typeVerdicts[old.Type], ch)
	}
}

// checkReplaced reports whether the resource loses what it holds.
func (c *comparison) checkReplaced(ch change) (replaced bool) {
	var surely, perhaps []string
	causes := replacements()[ch.old.Type]
	for _, property := range changedKeys(ch.was, ch.is) {
		if slices.Contains(causes.Always, property) || slices.Contains(alsoLosesData[ch.old.Type], property) {
			surely = append(surely, property)
		} else if slices.Contains(causes.Sometimes, property) {
			perhaps = append(perhaps, property)
		}
	}
	subject := func(properties []string) string {
		var values []any
		for _, property := range properties {
			values = append(values, property, ch.at(property).is)
		}
		return ch.old.ID + ":" + digest(values)
	}
	if surely != nil {
		fate := fateOf(ch.now.UpdateReplacePolicy)
		if slices.Contains(alsoLosesData[ch.old.Type], surely[0]) {
			fate = fateOf("")
		}
		c.add(BreaksDeploy, "replaced", subject(surely), "%s is replaced, because of its %s. %s",
			describe(ch.old), strings.Join(surely, ", "), fate)
	} else if perhaps != nil {
		c.add(
			Unknown,
			"may-be-replaced",
			subject(perhaps),
			"%s changes its %s, which may replace it. Check with cdk diff.",
			describe(ch.old),
			strings.Join(perhaps, ", "),
		)
	}
	return surely != nil
}

// checkUnmodelled reports what is new on the request path and not understood. A change to what was already
// there has met its verdict.
func (c *comparison) checkUnmodelled() {
	known := map[string]bool{}
	for _, u := range c.before.Unmodelled {
		known[u.String()] = true
	}
	for _, u := range c.after.Unmodelled {
		old := c.before.Env.Counterpart(u.Resource)
		wasJudged := old != nil && (u.Property != "" || (u.Rule != "" && c.before.Firewall != nil))
		if known[u.String()] || wasJudged {
			continue
		}
		properties := c.after.Resolved[u.Resource]
		if u.Rule != "" {
			c.unknownRule(u.Rule, nil, rulesByName(properties["Rules"])[u.Rule])
			continue
		}
		subject := fmt.Sprint(u.Resource.ID, ":", digest([]any{u.Feature, properties}))
		c.add(
			Unknown,
			"unmodelled",
			subject,
			"%s has %s, whose effect on callers is not modelled.",
			u.Resource.ID,
			u.Feature,
		)
	}
}
