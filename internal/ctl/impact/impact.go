// Package impact says what going from one set of templates to another does to callers.
package impact

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"prices-api/internal/assembly"
)

// A Category is a kind of consequence.
type Category string

// The categories.
const (
	CutOff       Category = "Callers cut off"
	Unprotected  Category = "Protection lost"
	BreaksDeploy Category = "Deploy fails or loses data"
	Lowered      Category = "Limits lowered"
	Unknown      Category = "Could not tell"
	Note         Category = "Harmless"
)

var worstFirst = []Category{CutOff, Unprotected, BreaksDeploy, Lowered, Unknown, Note}

// A Finding is one consequence. Its ID names what is harmed, and any new limit,
// so that accepting it does not accept a different change later.
type Finding struct {
	ID       string   `json:"id"`
	Env      string   `json:"env"`
	Category Category `json:"category"`
	Harmful  bool     `json:"harmful"`
	Accepted bool     `json:"accepted"`
	Message  string   `json:"message"`
}

// A Report is every finding, worst first.
type Report struct {
	Findings []Finding `json:"findings"`
	// UnusedAccepts matched no finding: they are misspelt, or no longer needed.
	UnusedAccepts []string `json:"unusedAccepts,omitempty"`
	ExitCode      int      `json:"exitCode"`
}

// Exit codes.
const (
	Safe = iota
	Harmful
	CannotTell
)

// Compare reports on each environment in after. One that is not in before is being deployed for the first time.
func Compare(before, after []*assembly.Env, accept []string) (*Report, error) {
	report := &Report{Findings: []Finding{}}
	shared := len(before) == 0
	for _, env := range after {
		old := &assembly.Env{Name: env.Name}
		if i := slices.IndexFunc(before, func(e *assembly.Env) bool { return e.Name == env.Name }); i >= 0 {
			old, shared = before[i], true
		}
		findings, err := compareEnv(old, env)
		if err != nil {
			return nil, err
		}
		report.Findings = append(report.Findings, findings...)
	}
	if !shared {
		return nil, fmt.Errorf(
			"the two sides have no environment in common: one has %s, the other %s\n  for a first deploy, give `none` as BEFORE",
			before[0].Name,
			after[0].Name,
		)
	}
	report.judge(accept)
	return report, nil
}

func (r *Report) judge(accept []string) {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(worstFirst, a.Category), slices.Index(worstFirst, b.Category))
	})
	r.UnusedAccepts = slices.Clone(accept)
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Accepted = f.Category != Note && slices.Contains(accept, f.ID)
		r.UnusedAccepts = slices.DeleteFunc(r.UnusedAccepts, func(id string) bool { return id == f.ID })
		switch {
		case f.Accepted || f.Category == Note:
		case f.Harmful:
			r.ExitCode = Harmful
		default:
			r.ExitCode = cmp.Or(r.ExitCode, CannotTell)
		}
	}
}

// A comparison is one environment, before and after.
type comparison struct {
	before, after *assembly.FrontDoor
	findings      []Finding
	explained     map[*assembly.Resource]bool // gone or changed, and already reported in plainer words

	beforeByShape, afterByShape map[string]*assembly.Method
}

func compareEnv(before, after *assembly.Env) (_ []Finding, err error) {
	c := &comparison{explained: map[*assembly.Resource]bool{}}
	if c.before, err = before.FrontDoor(); err != nil {
		return nil, err
	}
	if c.after, err = after.FrontDoor(); err != nil {
		return nil, err
	}
	c.beforeByShape, c.afterByShape = byShape(c.before), byShape(c.after)
	if len(before.Stacks) == 0 {
		c.add(Note, "first-deploy", "", "Nothing is deployed yet, so no caller is affected.")
	}
	for _, check := range []func(){
		c.checkAPI, c.checkPlans, c.checkKeys, c.checkFunctions, c.checkRoutes, c.checkThrottles, c.checkCaches,
		c.checkAddressLimit, c.checkTokens, c.checkLeaks, c.checkStacks, c.checkExports, c.checkPaths, c.checkResources, c.checkUnmodelled,
	} {
		check()
	}
	return c.findings, nil
}

var (
	idSpelling = strings.NewReplacer(" /", "/", "{", ":", "}", "")
	notInID    = regexp.MustCompile(`[^A-Za-z0-9._/:+-]+`)
)

// add records a finding. Its ID holds only characters that are safe in a shell.
func (c *comparison) add(category Category, kind, subject, format string, args ...any) {
	id := strings.TrimSuffix(c.after.Env.Name+":"+kind+":"+idSpelling.Replace(subject), ":")
	finding := Finding{
		ID: notInID.ReplaceAllString(id, "_"), Env: c.after.Env.Name, Category: category,
		Harmful: category != Note && category != Unknown, Message: fmt.Sprintf(format, args...),
	}
	if !slices.Contains(c.findings, finding) {
		c.findings = append(c.findings, finding)
	}
}

// changedLimit reports a limit that went down as harm, and one that went up as a note.
func (c *comparison) changedLimit(lowered bool, what, subject, format string, args ...any) {
	if lowered {
		c.add(Lowered, what+"-lowered", subject, format, args...)
	} else {
		c.add(Note, what+"-raised", subject, format, args...)
	}
}
