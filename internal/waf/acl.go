// Package waf evaluates the part of AWS WAF's rule language that the stacks use.
// The sandbox runs requests through it, and the impact report probes it.
package waf

// An ACL is the properties of an AWS::WAFv2::WebACL that we model.
type ACL struct {
	DefaultAction        struct{ Allow *struct{} }
	Rules                []Rule
	CustomResponseBodies map[string]struct{ Content, ContentType string }
	VisibilityConfig     Visibility

	Name, Scope, Description, Tags any
}

// Visibility says what WAF records.
type Visibility struct {
	SampledRequestsEnabled               bool
	CloudWatchMetricsEnabled, MetricName any
}

// A Rule is an action and when to take it.
type Rule struct {
	Name             string
	Priority         int
	Statement        Statement
	VisibilityConfig Visibility
	Action           struct {
		Allow, Count *struct{}
		Block        *struct{ CustomResponse *CustomResponse }
	}
}

// A CustomResponse replaces the gateway's reply to a blocked request.
type CustomResponse struct {
	ResponseCode          int
	CustomResponseBodyKey string
	ResponseHeaders       []struct{ Name, Value string }
}

// A Statement is a condition; exactly one field is set.
type Statement struct {
	AndStatement, OrStatement               *struct{ Statements []Statement }
	NotStatement                            *struct{ Statement Statement }
	ByteMatchStatement, RegexMatchStatement *Match
	RateBasedStatement                      *struct {
		Limit, EvaluationWindowSec int
		AggregateKeyType           string
		ScopeDownStatement         *Statement
	}
}

// A Match compares part of a request with a text or a pattern.
type Match struct {
	FieldToMatch struct {
		SingleHeader    *struct{ Name string }
		Method, URIPath *struct{}
	}
	TextTransformations []Transformation

	PositionalConstraint, SearchString, RegexString string
}

// A Transformation tidies a field before it is compared.
type Transformation struct {
	Priority int
	Type     string
}
