package ctl_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"prices-api/config"
	"prices-api/config/names"
	"prices-api/internal/customers"
	"prices-api/internal/customers/registry"
	"prices-api/internal/fixture"
	"prices-api/internal/sandbox/faults"
	"prices-api/internal/sandbox/sandboxtest"
)

// A mishap strikes one AWS call of a command.
type mishap struct {
	call int
	kind string
}

var mishapKinds = []string{"killed before", "killed after", "reply lost", "throttled"}

var alreadyDone = regexp.MustCompile("key reveal|has no tier called")

// survive runs a command into a mishap and, if that made it fail, runs it again.
func (o *operator) survive(t fixture.T, line string, m mishap) (struck bool) {
	calls := 0
	o.Faults.Set(func(call faults.Call) faults.Fault {
		if listsValues(call) {
			t.Errorf("%s lists key values", call.Operation)
		}
		if calls++; calls < m.call || (calls > m.call && !strings.HasPrefix(m.kind, "killed")) {
			return faults.Fault{}
		}
		struck = true
		switch m.kind {
		case "reply lost":
			return faults.Fault{Status: 503, Code: "ServiceUnavailableException", LoseReply: true}
		case "throttled":
			return faults.Fault{Status: 429, Code: "TooManyRequestsException"}
		}
		// To the account, a killed command is one whose every later call fails without effect.
		return faults.Fault{Status: 400, Code: "Killed", LoseReply: m.kind == "killed after" && calls == m.call}
	})
	first := o.run(line + " --yes")
	o.Faults.Set(nil)
	if first.code != 0 {
		// A command that was cut off after its last write finds its work done, and says so.
		again := o.run(line + " --yes")
		if !struck || (again.code != 0 && !alreadyDone.MatchString(again.stderr)) {
			t.Fatalf("%s, with %v:\n%s\nand again:\n%s", line, m, first.stderr, again.stderr)
		}
	}
	return struck
}

// A customer is what the model expects of one.
type customer struct {
	tier                string
	rotating, suspended bool
	spent               int // by the newest key and those before it
}

type model struct {
	*operator
	tiers     map[string]int // quotas
	customers map[string]*customer
}

func newModel(t testing.TB) *model {
	o := newOperator(t)
	o.StopMidMonth()
	return &model{o, map[string]int{}, map[string]*customer{}}
}

func (m *model) registry(t fixture.T) *registry.Registry {
	envs, err := config.Load(m.config, "production")
	fixture.Must(t, err)
	recorded, err := registry.Read(envs[0].RegistryPath())
	fixture.Must(t, err)
	return recorded
}

func (m *model) oldestKey(t fixture.T, name string) string {
	keys := m.registry(t).Keys
	return keys[slices.IndexFunc(keys, func(k *registry.KeyRecord) bool { return k.Customer == name })].ID
}

// A step is a command that is valid now, and what it should do.
type step struct {
	line   string
	expect func()
}

func (m *model) steps(t fixture.T) (steps []step) {
	add := func(line string, expect func()) { steps = append(steps, step{line, expect}) }
	inUse := map[string]bool{}
	for _, name := range []string{"acme", "beta"} {
		c := m.customers[name]
		for _, tier := range []string{"gold", "silver"} {
			switch {
			case m.tiers[tier] == 0:
			case c == nil:
				add("key issue "+tier+" --customer "+name, func() { m.customers[name] = &customer{tier: tier} })
			case c.tier != tier && !c.rotating:
				add("key move "+name+" "+tier, func() { c.tier, c.spent = tier, -1 })
			}
		}
		if c == nil {
			continue
		}
		inUse[c.tier] = true
		add(
			fmt.Sprintf("key %s --customer %s", map[bool]string{true: "resume", false: "suspend"}[c.suspended], name),
			func() { c.suspended = !c.suspended },
		)
		if c.rotating {
			add("key rotate --finish "+m.oldestKey(t, name), func() { c.rotating = false })
			continue
		}
		add("key revoke "+name, func() { delete(m.customers, name) })
		if c.spent > 0 {
			add("key rotate "+name, func() { c.rotating = !c.suspended })
		}
	}
	for _, tier := range []string{"gold", "silver"} {
		quota := m.tiers[tier]
		if quota == 0 {
			add("tier create "+tier+" --rate 20 --burst 40 --quota 1000", func() { m.tiers[tier] = 1000 })
			continue
		}
		add(fmt.Sprintf("tier update %s --quota %d", tier, quota+1), func() { m.tiers[tier]++ })
		if !inUse[tier] {
			add("tier delete "+tier, func() { delete(m.tiers, tier) })
		}
	}
	return steps
}

// check demands no orphan, no duplicate, no fresh quota, and a working key for everyone who should have one.
func (m *model) check(t fixture.T) {
	m.Clock.Advance(customers.SettleTime) // so that upkeep deletes what has been retired
	m.must("drift --write")
	registry, live := m.registry(t), m.Cloud.Keys.Keys()[1:] // the first is the stack's
	fixture.Equal(
		t,
		"plans, recorded and live",
		[]int{len(registry.Tiers), len(m.Cloud.Keys.Plans()) - 1},
		[]int{len(m.tiers), len(m.tiers)},
	)
	want, rotations := 0, 0
	for name, c := range m.customers {
		var theirs []string
		for _, key := range live {
			if strings.HasPrefix(key.Name, "prices-production-"+name+"-") {
				m.Clock.Advance(time.Second)
				fixture.Equal(
					t,
					key.Name+" works",
					m.Call("GET /v1/assets", sandboxtest.Key(key.Value)).Status == 200,
					!c.suspended,
				)
				theirs = append(theirs, key.ID)
			}
		}
		if want++; c.rotating {
			want, rotations = want+1, rotations+1
		}
		if c.suspended || len(theirs) == 0 {
			continue
		}
		// A key that returns to a tier finds its old count there, so after a move the model asks for it.
		m.Clock.Advance(names.UpkeepInterval) // in an overlap, each key is then charged with the other's call
		var remaining int
		_, shown, _ := strings.Cut(m.must("key show --json "+theirs[len(theirs)-1]), `"remaining":`)
		_, err := fmt.Sscanf(shown, "%d", &remaining)
		fixture.Must(t, err)
		if c.spent < 0 {
			c.spent = m.tiers[c.tier] - remaining
		} else {
			c.spent += len(theirs)
		}
		fixture.Equal(t, name+"'s remaining quota", remaining, m.tiers[c.tier]-c.spent)
	}
	fixture.Equal(t, "keys, recorded and live", []int{len(registry.Keys), len(live)}, []int{want, want})
	drift := m.run("drift --deep --json").stdout
	fixture.Equal(
		t,
		"drift: "+drift,
		[]int{strings.Count(drift, `"kind"`), strings.Count(drift, "unfinished-rotation")},
		[]int{rotations, rotations},
	)
}

func TestAnyCommandSurvivesAMishapAtAnyCall(t *testing.T) {
	fixture.Seed(t)
	rapid.Check(t, func(r *rapid.T) {
		m := newModel(t)
		defer m.Stop()
		for range 10 {
			steps := m.steps(r)
			next := steps[rapid.IntRange(0, len(steps)-1).Draw(r, "step")]
			call, kind := rapid.IntRange(3, 30).Draw(r, "call"), rapid.SampledFrom(mishapKinds).Draw(r, "kind")
			m.survive(r, next.line, mishap{call, kind})
			next.expect()
			m.check(r)
		}
	})
}

func TestOneLifeWithEveryMishapAtEveryCall(t *testing.T) {
	life := []string{
		"tier create gold",
		"tier create silver",
		"key issue gold --customer acme",
		"key rotate acme",
		"key suspend",
		"key resume",
		"key rotate --finish",
		"key move acme",
		"tier update silver",
		"tier delete gold",
		"key revoke",
	}
	for _, kind := range mishapKinds {
		for call, struck := 1, true; struck; call++ {
			m := newModel(t)
			struck = false
			for _, prefix := range life {
				steps := m.steps(t)
				next := steps[slices.IndexFunc(steps, func(s step) bool { return strings.HasPrefix(s.line, prefix) })]
				struck = m.survive(t, next.line, mishap{call, kind}) || struck
				next.expect()
				m.check(t)
			}
			m.Stop()
		}
	}
}
