// Package tiers manages manual tiers and their keys, and keeps the registry in step with the account.
//
// A command may be killed at any AWS call and run again. So each step is safe to repeat, what is
// created can be found again by its name, and a new key is recorded before it is made.
package tiers

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"prices-api/config/names"
	"prices-api/internal/ctl/deployed"
	"prices-api/internal/customers/registry"
	"prices-api/internal/keys"
)

// A Manager works on one environment.
type Manager struct {
	Deployed *deployed.Deployment
	Registry *registry.Registry
}

// Open reads the registry.
func Open(d *deployed.Deployment) (*Manager, error) {
	recorded, err := registry.Read(d.Config.RegistryPath())
	if err != nil {
		return nil, err
	}
	for name, tier := range recorded.Tiers {
		if tier.PlanID == d.FreePlanID {
			return nil, fmt.Errorf(
				"%s: the tier %s has the id of the self-service plan\n  restore its planId from version control",
				d.Config.RegistryPath(),
				name,
			)
		}
	}
	return &Manager{Deployed: d, Registry: recorded}, nil
}

// A Change is worked out without touching anything, so that it can be shown, confirmed or dropped.
type Change struct {
	Steps       []string
	Destructive bool
	Notes       []string
	Apply       func(context.Context) (Outcome, error)
}

// An Outcome is what a change made or changed.
type Outcome struct {
	*KeyInfo
	Value string    `json:"value,omitempty"` // of a new key; this is the one time that it is shown
	Plan  *TierInfo `json:"plan,omitempty"`
}

// effect adapts work that makes nothing worth showing.
func effect(work func(context.Context) error) func(context.Context) (Outcome, error) {
	return func(ctx context.Context) (Outcome, error) { return Outcome{}, work(ctx) }
}

func (m *Manager) tier(name string) (registry.Tier, error) {
	if err := registry.CheckTierName(name); err != nil {
		return registry.Tier{}, err
	}
	tier, recorded := m.Registry.Tiers[name]
	if !recorded {
		return tier, fmt.Errorf("%s has no tier called %s (it has: %s)\n  make it with `pricesctl tier create`",
			m.Deployed.Config.RegistryPath(), name, strings.Join(slices.Sorted(maps.Keys(m.Registry.Tiers)), ", "))
	}
	return tier, nil
}

// plan returns the first of the account's plans that is wanted, or nil.
func (m *Manager) plan(ctx context.Context, wanted func(keys.Plan) bool) (*keys.Plan, error) {
	plans, err := m.Deployed.Keys.Plans(ctx, "")
	if i := slices.IndexFunc(plans, wanted); i >= 0 {
		return &plans[i], nil
	}
	return nil, err
}

func withID(id string) func(keys.Plan) bool { return func(p keys.Plan) bool { return p.ID == id } }

// planOfKey returns the plan that a key is on for this stage, or a zero plan.
func (m *Manager) planOfKey(ctx context.Context, keyID string) (keys.Plan, error) {
	plans, err := m.Deployed.Keys.Plans(ctx, keyID)
	for _, plan := range plans {
		if plan.Serves(m.Deployed.Stage) {
			return plan, nil
		}
	}
	return keys.Plan{}, err
}

// tierOfPlan returns the tier that a plan is recorded as, or "".
func (m *Manager) tierOfPlan(planID string) string {
	for name, tier := range m.Registry.Tiers {
		if tier.PlanID == planID {
			return name
		}
	}
	if planID == m.Deployed.FreePlanID {
		return names.FreeTier
	}
	return ""
}

// record returns the first key record that is wanted, or nil.
func (m *Manager) record(wanted func(*registry.KeyRecord) bool) *registry.KeyRecord {
	if i := slices.IndexFunc(m.Registry.Keys, wanted); i >= 0 {
		return m.Registry.Keys[i]
	}
	return nil
}

func (m *Manager) recordOf(id string) *registry.KeyRecord {
	return m.record(func(r *registry.KeyRecord) bool { return r.ID == id && id != "" })
}

// successorOf returns the key that is replacing this one, or nil.
func (m *Manager) successorOf(id string) *registry.KeyRecord {
	return m.record(func(r *registry.KeyRecord) bool { return r.Replaces == id && id != "" })
}
