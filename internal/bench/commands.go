package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"prices-api/config/names"
)

// shippedRoutes is how many routes both apps have before any are added.
const shippedRoutes = 8

// An api is the same edit made to both apps. Each run changes the quota, so no run can reuse another's output.
type api struct {
	work, peer       string
	routes, planRate int
	quota            *int
}

func (a api) configDir() string { return filepath.Join(a.work, "config") }
func (a api) outDir() string    { return filepath.Join(a.work, fmt.Sprint("out", a.routes)) }

func (a api) writeConfig() error {
	*a.quota++
	var paths, ttls strings.Builder
	for i := range a.routes - shippedRoutes {
		fmt.Fprintf(&paths, "  /v1/extra%d: {get: {responses: {200: {description: OK}}}}\n", i)
		fmt.Fprintf(&ttls, "  GET /v1/extra%d: {cacheTtlSeconds: 60}\n", i)
	}
	edit := strings.NewReplacer(
		"\npaths:\n",
		"\npaths:\n"+paths.String(),
		"apiGatewayRoutes:\n",
		"apiGatewayRoutes:\n"+ttls.String(),
		"RateLimit: 1\n",
		fmt.Sprintf("RateLimit: %d\n", a.planRate),
		"Quota: 100000",
		fmt.Sprint("Quota: ", *a.quota),
	)
	err := os.MkdirAll(filepath.Join(a.configDir(), "envs"), 0o755)
	for _, file := range []string{"openapi.yaml", "envs/production.yaml"} {
		text, readErr := os.ReadFile(filepath.Join("internal/fixture/config", file))
		err = errors.Join(
			err,
			readErr,
			os.WriteFile(filepath.Join(a.configDir(), file), []byte(edit.Replace(string(text))), 0o644),
		)
	}
	return err
}

func (a api) ours(c command) contender {
	return func(watchMemory bool) (sample, error) {
		if err := a.writeConfig(); err != nil {
			return sample{}, err
		}
		return c.run(watchMemory)
	}
}

func (a api) outcome(c command, refusal string) command {
	if c.fails = a.planRate > 20; c.fails {
		c.expect = refusal
	}
	return c
}

func (a api) ourSynth() contender {
	return a.ours(a.outcome(command{expect: "Successfully synthesized", args: []string{
		"npx", "cdk", "synth", "-c", "env=production", "-c", "configDir=" + a.configDir(), "-o", a.outDir(),
	}}, "above one tenth"))
}

func (a api) ourCheck() contender {
	return a.ours(
		a.outcome(
			command{
				expect: "ok",
				args:   []string{filepath.Join(a.work, "pricesctl"), "check", "--config", a.configDir()},
			},
			"above one tenth",
		),
	)
}

func (a api) peerSynth() contender {
	limits := filepath.Join(a.work, "limits.json")
	c := a.outcome(command{dir: a.peer, expect: "Successfully synthesized", args: []string{
		"npx",
		"cdk",
		"synth",
		"-c",
		"limits=" + limits,
		"-c",
		fmt.Sprint("extraRoutes=", a.routes-shippedRoutes),
		"-o",
		a.outDir() + "-peer",
	}}, "above a tenth")
	return func(watchMemory bool) (sample, error) {
		text := fmt.Sprintf(
			`{"stageRate": 200, "stageBurst": 400, "planRate": %d, "planBurst": 5, "planQuota": %d}`,
			a.planRate,
			*a.quota,
		)
		if err := os.WriteFile(limits, []byte(text), 0o644); err != nil {
			return sample{}, err
		}
		return c.run(watchMemory)
	}
}

// afterSynth runs a command on an assembly that is made once, outside the timing.
func (a api) afterSynth(c command) contender {
	return func(watchMemory bool) (sample, error) {
		if _, err := os.Stat(filepath.Join(a.outDir(), "manifest.json")); err != nil {
			if _, err := a.ourSynth()(false); err != nil {
				return sample{}, err
			}
		}
		return c.run(watchMemory)
	}
}

func commandRaces(work, peer string) (races []race) {
	quota := 100_000
	for _, routes := range []int{shippedRoutes, 100} {
		good, bad, size := api{
			work,
			peer,
			routes,
			1,
			&quota,
		}, api{
			work,
			peer,
			routes,
			100,
			&quota,
		}, fmt.Sprintf(
			", %d routes",
			routes,
		)
		out, stack := good.outDir(), names.For("production").GatewayStack()
		races = append(races,
			race{"`cdk synth` after an edit" + size, good.ourSynth(), good.peerSynth()},
			race{"Bad limit through `cdk synth`" + size, bad.ourSynth(), bad.peerSynth()},
			race{"Bad limit through `pricesctl check`" + size, bad.ourCheck(), bad.peerSynth()},
			race{
				"`pricesctl impact` (peer: `cdk diff` of one stack)" + size,
				good.afterSynth(
					command{
						expect: "Nothing harmful",
						args:   []string{filepath.Join(work, "pricesctl"), "impact", out, out},
					},
				),
				command{
					expect: "no differences",
					args: []string{
						"npx",
						"cdk",
						"diff",
						stack,
						"-e",
						"--app",
						out,
						"--template",
						filepath.Join(out, stack+".template.json"),
					},
				}.run,
			},
			race{
				"Sandbox start (peer: our synth)" + size,
				good.afterSynth(
					command{
						serves: true,
						expect: "awsEndpoint",
						args:   []string{"go", "run", "./cmd/sandbox", "--assembly", out, "--json"},
					},
				),
				good.ourSynth(),
			},
		)
	}
	return append(races, race{
		"Template tests (peer: one synth)",
		command{
			expect: "ok",
			args:   []string{"go", "test", "-count=1", "."},
		}.run,
		api{work, peer, shippedRoutes, 1, &quota}.peerSynth(),
	})
}
