package waf

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Request is what rules look at.
type Request struct {
	Verb, Path string // the path as sent, with the stage
	Header     http.Header
}

// A Check is a rule that is ready to run. Rules that only count have none.
type Check struct {
	Rule    Rule
	Applies func(*Request) bool
	// A rate rule acts only on an address that exceeds Limit within the window. Other rules have no Limit.
	Limit, WindowSeconds int
}

// Secrets turns a search string, which may be a dynamic reference, into the text to look for.
type Secrets func(searchString string) (string, error)

// Compile returns the ACL's checks in order, or names the first feature that is not modelled.
func (acl ACL) Compile(secrets Secrets) (checks []Check, err error) {
	if acl.DefaultAction.Allow == nil {
		return nil, errors.New("a default action other than Allow")
	}
	for _, rule := range slices.SortedFunc(slices.Values(acl.Rules), func(a, b Rule) int { return cmp.Compare(a.Priority, b.Priority) }) {
		check, scope := Check{Rule: rule, Applies: func(*Request) bool { return true }}, &rule.Statement
		if rate := rule.Statement.RateBasedStatement; rate != nil {
			if rate.AggregateKeyType != "IP" || rate.Limit <= 0 {
				return nil, fmt.Errorf("rule %q: a limit of %d on %q", rule.Name, rate.Limit, rate.AggregateKeyType)
			}
			const awsDefaultWindow = 300
			check.Limit, check.WindowSeconds, scope = rate.Limit, cmp.Or(
				rate.EvaluationWindowSec,
				awsDefaultWindow,
			), rate.ScopeDownStatement
		}
		if scope != nil {
			if check.Applies, err = compile(*scope, secrets); err != nil {
				return nil, fmt.Errorf("rule %q: %w", rule.Name, err)
			}
		}
		if rule.Action.Allow != nil || rule.Action.Block != nil {
			checks = append(checks, check)
		}
	}
	return checks, nil
}

type predicate = func(*Request) bool

func compile(s Statement, secrets Secrets) (predicate, error) {
	switch {
	case s.AndStatement != nil:
		parts, err := compileEach(s.AndStatement.Statements, secrets)
		return allOf(parts), err
	case s.OrStatement != nil:
		parts, err := compileEach(s.OrStatement.Statements, secrets)
		return anyOf(parts), err
	case s.NotStatement != nil:
		inner, err := compile(s.NotStatement.Statement, secrets)
		return func(r *Request) bool { return !inner(r) }, err
	case s.RegexMatchStatement != nil:
		pattern, err := regexp.Compile(s.RegexMatchStatement.RegexString)
		if err != nil {
			return nil, err
		}
		return s.RegexMatchStatement.on(pattern.MatchString)
	case s.ByteMatchStatement != nil:
		compare := comparisons[s.ByteMatchStatement.PositionalConstraint]
		if compare == nil {
			return nil, fmt.Errorf("the constraint %q", s.ByteMatchStatement.PositionalConstraint)
		}
		wanted, err := secrets(s.ByteMatchStatement.SearchString)
		if err != nil {
			return nil, err
		}
		return s.ByteMatchStatement.on(func(text string) bool { return compare(text, wanted) })
	}
	return nil, errors.New("a kind of statement other than and, or, not, byte match and regex match")
}

func compileEach(statements []Statement, secrets Secrets) (parts []predicate, err error) {
	parts = make([]predicate, len(statements))
	for i, s := range statements {
		if parts[i], err = compile(s, secrets); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

func allOf(parts []predicate) predicate {
	return func(r *Request) bool {
		for _, part := range parts {
			if !part(r) {
				return false
			}
		}
		return true
	}
}

func anyOf(parts []predicate) predicate {
	return func(r *Request) bool {
		for _, part := range parts {
			if part(r) {
				return true
			}
		}
		return false
	}
}

var comparisons = map[string]func(text, wanted string) bool{
	"EXACTLY":     func(text, wanted string) bool { return text == wanted },
	"STARTS_WITH": strings.HasPrefix,
	"ENDS_WITH":   strings.HasSuffix,
	"CONTAINS":    strings.Contains,
}

var transformations = map[string]func(string) string{
	"NONE":           func(text string) string { return text },
	"LOWERCASE":      strings.ToLower,
	"NORMALIZE_PATH": path.Clean,
	"URL_DECODE": func(text string) string {
		decoded, _ := url.QueryUnescape(text)
		return cmp.Or(decoded, text)
	},
}

// on applies a test to the match's field. A header that is absent never matches.
func (m *Match) on(test func(string) bool) (predicate, error) {
	byPriority := func(a, b Transformation) int { return cmp.Compare(b.Priority, a.Priority) }
	for _, step := range slices.SortedFunc(slices.Values(m.TextTransformations), byPriority) {
		transform, next := transformations[step.Type], test
		if transform == nil {
			return nil, fmt.Errorf("the transformation %q", step.Type)
		}
		test = func(text string) bool { return next(transform(text)) }
	}
	switch field := m.FieldToMatch; {
	case field.Method != nil:
		return func(r *Request) bool { return test(r.Verb) }, nil
	case field.URIPath != nil:
		return func(r *Request) bool { return test(r.Path) }, nil
	case field.SingleHeader != nil:
		name := http.CanonicalHeaderKey(field.SingleHeader.Name)
		return func(r *Request) bool { return len(r.Header[name]) > 0 && test(strings.Join(r.Header[name], ",")) }, nil
	}
	return nil, errors.New("a field other than the method, the path or one header")
}

var secretReference = regexp.MustCompile(`^\{\{resolve:secretsmanager:([^:]+)(:SecretString:*)?\}\}$`)

// SecretName returns the secret that a search string refers to, if it is a dynamic reference.
func SecretName(searchString string) (string, bool) {
	if parts := secretReference.FindStringSubmatch(searchString); parts != nil {
		return parts[1], true
	}
	return "", false
}
