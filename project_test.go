package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
	"prices-api/internal/fixture"
)

func TestImportsFollowTheArchitecture(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	fixture.Must(t, err)
	for line := range strings.Lines(string(output)) {
		name, dependencies, _ := strings.Cut(line, " ")
		forbid := func(applies bool, what string) {
			fixture.Equal(t, name+" links "+what, applies && strings.Contains(dependencies, what), false)
		}
		forbid(name != "prices-api" && name != "prices-api/stacks", "jsii-runtime-go")
		forbid(name == "prices-api" || name == "prices-api/config", "aws-sdk-go")
		// This keeps the stand-in Discord, where anyone may be anyone, out of every deployed binary.
		forbid(!strings.Contains(name, "sandbox"), "prices-api/internal/sandbox")
		forbid(!strings.HasSuffix(name, "sandboxtest"), "prices-api/internal/fixture")
	}
}

func TestTheCDKsValidatorIsOn(t *testing.T) {
	defer func() { fixture.Contains(t, fmt.Sprint(recover()), "ValidationFailed") }()
	synthesize(t, fixture.Env(t), func(compute, _ awscdk.Stack) {
		compute.Node().FindChild(jsii.String("PortalTable")).(awscdk.CfnResource).AddPropertyOverride(jsii.String("NoSuchProperty"), 1)
	})
}

// documented is the environment that the README and the docs describe.
func documented(t *testing.T) *config.Env {
	envs, err := config.Load(config.DefaultDir, "")
	fixture.Must(t, err)
	return envs[max(slices.IndexFunc(envs, func(e *config.Env) bool { return e.Name == "production" }), 0)]
}

func TestGeneratedHeadline(t *testing.T) {
	env := documented(t)
	text := fmt.Sprintf("A free key gets **%s**.", env.PlanLimits())
	if env.AddressLimitEnabled {
		text += fmt.Sprintf(" One address may send **%s a minute**; your own services are exempt.", config.Figure(env.AddressLimit))
	}
	fixture.GeneratedSection(t, "README.md", "headline", text+"\n")
}

var (
	statedLimit = regexp.MustCompile(`burst (?:of )?\d[\d,]*\d|burst (?:of )?\d|[$\d][\d,.]*\s(?:req/s|(?:requests )?a (?:second|minute|month))`)
	sameUnits   = strings.NewReplacer("requests ", "", "a second", "req/s", "of ", "", "\n", " ")
	// Generated sections have tests of their own, and a command's flag is an example.
	notOurLimits = regexp.MustCompile(`(?s:<!-- (impact|limits) -->.*?<!-- /)|--burst`)
)

func pages(t *testing.T) []string {
	paths, err := filepath.Glob("docs/*.md")
	fixture.Must(t, err)
	return append(paths, "README.md")
}

func TestEveryStatedLimitIsInConfig(t *testing.T) {
	env := documented(t)
	real := fmt.Sprintf("%s, %s a minute, %s a minute", env.PlanLimits(), config.Figure(env.AddressLimit), config.Figure(env.ManualAddressLimit))
	for _, route := range env.Routes {
		real += ", " + route.Throttle.String()
	}
	published, err := env.PublishedDocument()
	fixture.Must(t, err)
	texts := map[string]string{"the published document": string(published)}
	for _, path := range pages(t) {
		texts[path] = notOurLimits.ReplaceAllString(fixture.Read(t, path), "")
	}
	delete(texts, "docs/performance.md") // its rates are measurements
	for where, text := range texts {
		for _, stated := range statedLimit.FindAllString(text, -1) {
			if stated[0] != '$' && !slices.Contains(statedLimit.FindAllString(real, -1), sameUnits.Replace(stated)) {
				t.Errorf("%s says %q, which is not a limit in config/envs/%s.yaml", where, stated, env.Name)
			}
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for _, page := range append(pages(t), "CHANGELOG.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(fixture.Read(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), link[1])
			if link[1] == "" {
				target = page
			}
			_, err := os.Stat(target)
			fixture.Must(t, err)
			if link[2] != "" {
				fixture.Contains(t, strings.ToLower(strings.ReplaceAll(fixture.Read(t, target), " ", "-")), "#-"+link[2]+"\n")
			}
		}
	}
}
