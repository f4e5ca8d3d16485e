package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"prices-api/config"
	"prices-api/config/limits"
	"prices-api/internal/fixture"
)

func TestGeneratedHeadline(t *testing.T) {
	fixture.Prose(t)
	envs, err := config.Load(config.DefaultDir, "")
	fixture.Must(t, err)
	env := envs[0]
	for _, other := range envs {
		if other.Name == "production" {
			env = other
		}
	}
	text := fmt.Sprintf("A free key gets **%s**.", env.PlanLimits())
	if env.Settings.AddressLimitEnabled {
		text += fmt.Sprintf(
			" One address may send **%s a minute**; your own services are exempt.",
			limits.Figure(env.Settings.AddressLimit),
		)
	}
	fixture.GeneratedSection(t, "README.md", "headline", text+"\n")
}

func pages(t *testing.T) []string {
	paths, err := filepath.Glob("docs/*.md")
	fixture.Must(t, err)
	return append(paths, "README.md")
}

var (
	statedLimit = regexp.MustCompile(
		`burst (?:of )?\d+|[$\d][\d,.]*\s(?:req/s|(?:requests?\s)?(?:a|per|each)\s(?:second|minute|month))`,
	)
	// Generated sections come from config, and code is an example.
	notHandwritten = regexp.MustCompile("(?s:<!-- [\\w-]+ -->.*?<!-- /)|(?s:```.*?```)|`[^`\n]*`|(?m:^    .*$)")
)

// handwrittenLimits returns the limits that a page states in its own words. Nothing can tell whether
// such a sentence is still true, so there must be none.
func handwrittenLimits(page string) []string {
	stated := statedLimit.FindAllString(notHandwritten.ReplaceAllString(page, ""), -1)
	return slices.DeleteFunc(stated, func(text string) bool { return strings.HasPrefix(text, "$") })
}

func TestHandwrittenLimitsAreFound(t *testing.T) {
	for page, want := range map[string]int{
		"a free key gets 200 req/s":                      1,
		"1 request a second, with a burst of 5":          2,
		"300\nrequests per minute":                       1,
		"it costs $14.60 a month":                        0,
		"pass `--burst 5`":                               0,
		"<!-- headline -->\n1 req/s\n<!-- /headline -->": 0,
	} {
		t.Run(page, func(t *testing.T) { fixture.Equal(t, "limits", len(handwrittenLimits(page)), want) })
	}
}

func TestProseStatesNoLimitByHand(t *testing.T) {
	fixture.Prose(t)
	for _, path := range pages(t) {
		if path == "docs/performance.md" {
			continue // its rates are measurements
		}
		for _, stated := range handwrittenLimits(fixture.Read(t, path)) {
			t.Errorf("%s says %q in its own words: link to docs/limits.md, which is made from config", path, stated)
		}
	}
}

func TestProseRunbookHasASectionForEachAlarm(t *testing.T) {
	fixture.Prose(t)
	s, runbook := production(t, everythingOn...), fixture.Read(t, "docs/runbook.md")
	for _, alarm := range s.Env.Resources("AWS::CloudWatch::Alarm") {
		_, heading, _ := strings.Cut(fmt.Sprint(alarm.Properties["AlarmDescription"]), "#")
		fixture.Contains(t, runbook, "\n## "+heading+"\n")
	}
}

func TestProseLinksLeadSomewhere(t *testing.T) {
	fixture.Prose(t)
	for _, page := range append(pages(t), "CHANGELOG.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(fixture.Read(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), link[1])
			if link[1] == "" {
				target = page
			}
			_, err := os.Stat(target)
			fixture.Must(t, err)
			if link[2] != "" {
				fixture.Contains(
					t,
					strings.ToLower(strings.ReplaceAll(fixture.Read(t, target), " ", "-")),
					"#-"+link[2]+"\n",
				)
			}
		}
	}
}
