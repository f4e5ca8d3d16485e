package impact

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/internal/assembly"
	"prices-api/internal/waf"
)

// A probe asks a firewall what it would do, so that rules are judged by behaviour and not by shape.
// Each secret stands for itself, as its name.
type probe struct {
	door   *assembly.FrontDoor
	checks []waf.Check
}

func newProbe(door *assembly.FrontDoor) (p probe, err error) {
	if p.door = door; door.Firewall != nil {
		p.checks, err = door.Firewall.Compile(func(text string) (string, error) {
			name, _ := waf.SecretName(text)
			return cmp.Or(name, text), nil
		})
	}
	return p, err
}

// limit is the requests a minute that one address may send to a method, with one header.
func (p probe) limit(m *assembly.Method, header, value string) float64 {
	limit := math.Inf(1)
	for _, check := range p.checks {
		request := &waf.Request{Verb: m.HTTPMethod, Path: p.door.URL().Path(m.Path), Header: http.Header{}}
		if header != "" {
			request.Header.Set(header, value)
		}
		switch {
		case !check.Applies(request):
		case check.Rule.Action.Allow != nil:
			return limit
		case check.Limit == 0:
			return 0
		default:
			limit = min(limit, float64(check.Limit)*60/float64(check.WindowSeconds))
		}
	}
	return limit
}

// span is the lowest and highest limit over the wanted methods.
func (p probe) span(header, value string, wanted func(*assembly.Method) bool) (lowest, highest float64) {
	if p.checks == nil {
		return math.Inf(1), math.Inf(1)
	}
	lowest = math.Inf(1)
	for _, m := range p.door.Methods {
		if wanted(m) {
			limit := p.limit(m, header, value)
			lowest, highest = min(lowest, limit), max(highest, limit)
		}
	}
	return lowest, highest
}

func anyMethod(*assembly.Method) bool { return true }

func (p probe) marker() string { return p.door.Env.Names.MarkerSecret() + "123" }

// loophole describes a way to a higher limit that needs no real credential, if there is one.
func (p probe) loophole() string {
	forgeries := []string{"", "forged"}
	for _, token := range p.door.TokenSecrets() {
		forgeries = append(forgeries, token+"x", "x"+token, strings.ToUpper(token))
	}
	for _, m := range p.door.Methods {
		plain := p.limit(m, "", "")
		switch marked := p.limit(m, names.KeyHeader, p.marker()); {
		case slices.ContainsFunc(forgeries, func(token string) bool { return p.limit(m, names.TokenHeader, token) > plain }):
			return "a forged internal token"
		case p.limit(m, names.KeyHeader, "any-key") > plain:
			return "any key at all"
		case marked > plain && (math.IsInf(marked, 1) || !m.APIKeyRequired):
			return "the marker that every paying customer knows"
		}
	}
	return ""
}

func (c *comparison) checkAddressLimit() {
	if c.after.Firewall != nil && slices.ContainsFunc(c.after.Firewall.Rules, func(r waf.Rule) bool {
		return r.Statement.RateBasedStatement != nil &&
			r.Statement.RateBasedStatement.AggregateKeyType == "FORWARDED_IP"
	}) {
		c.add(
			Unprotected,
			"address-limit-forwarded",
			"",
			"The address limit trusts a header that callers write, so anyone can dodge it.",
		)
	}
	before, beforeErr := newProbe(c.before)
	after, afterErr := newProbe(c.after)
	if beforeErr != nil || afterErr != nil {
		return // checkUnmodelled reports it
	}
	wasLowest, wasHighest := before.span("", "", anyMethod)
	lowest, highest := after.span("", "", anyMethod)
	switch {
	case len(c.before.Methods) == 0:
	case math.IsInf(highest, 1) && !math.IsInf(wasHighest, 1):
		c.add(
			Unprotected,
			"address-limit-gone",
			"",
			"The address limit of %s a minute is gone, from some routes or all.",
			limits.Figure(wasHighest),
		)
	case math.IsInf(wasLowest, 1) && lowest < wasLowest:
		c.add(
			Lowered,
			"address-limit-added",
			fmt.Sprint(lowest),
			"Each address may now send %s a minute; there was no limit.",
			limits.Figure(lowest),
		)
	case lowest != wasLowest:
		c.changedLimit(
			lowest < wasLowest,
			"address-limit",
			fmt.Sprint(lowest),
			"The address limit goes from %s to %s a minute.",
			figureOrNone(wasLowest),
			figureOrNone(lowest),
		)
	}
	stayingKeyed := map[*assembly.Method]bool{}
	for old, now := range c.keptRoutes() {
		stayingKeyed[old] = old.APIKeyRequired && now.APIKeyRequired
		stayingKeyed[now] = stayingKeyed[old]
	}
	staysKeyed := func(m *assembly.Method) bool { return stayingKeyed[m] }
	was, _ := before.span(names.KeyHeader, before.marker(), staysKeyed)
	is, _ := after.span(names.KeyHeader, after.marker(), staysKeyed)
	if was != is && !math.IsInf(was, 1) && !math.IsInf(is, 1) {
		c.changedLimit(
			is < was,
			"manual-address-limit",
			fmt.Sprint(is),
			"The address limit for manual tiers goes from %s to %s a minute.",
			limits.Figure(was),
			limits.Figure(is),
		)
	}
	if hole := after.loophole(); hole != "" && hole != before.loophole() {
		c.add(Unprotected, "address-limit-dodged", "", "The address limit can be dodged with %s.", hole)
	}
}

// workingTokens are those that exist, that the authorizer accepts and that the firewall exempts.
func workingTokens(door *assembly.FrontDoor) []string {
	p, err := newProbe(door)
	return slices.DeleteFunc(door.TokenSecrets(), func(token string) bool {
		lowest, _ := p.span(names.TokenHeader, token, anyMethod)
		return door.Secrets[token] == nil || (err == nil && !math.IsInf(lowest, 1))
	})
}

func (c *comparison) checkTokens() {
	before, after := workingTokens(c.before), workingTokens(c.after)
	survives := func(token string) bool {
		return slices.Contains(after, token) &&
			reflect.DeepEqual(c.before.Secrets[token].GenerateSecretString, c.after.Secrets[token].GenerateSecretString)
	}
	overlap := slices.ContainsFunc(before, survives)
	for _, token := range before {
		if survives(token) {
			continue
		}
		c.explained[c.before.Secrets[token].Resource] = true
		if overlap {
			c.add(
				Note,
				"token-retired",
				token,
				"The internal token %s is withdrawn after an overlap. Every service must have moved off it.",
				token,
			)
		} else {
			c.add(
				CutOff,
				"token-withdrawn",
				token,
				"The internal token %s is withdrawn without an overlap, so our services are refused. Deploy it beside the new version first.",
				token,
			)
		}
	}
	for _, token := range c.after.TokenSecrets() {
		if !slices.Contains(after, token) && !slices.Contains(c.before.TokenSecrets(), token) {
			c.add(
				CutOff,
				"token-mismatch",
				token,
				"The authorizer accepts %s, but it does not exist or the firewall does not exempt it.",
				token,
			)
		}
	}
}
