package tiers

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"prices-api/config"
	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/config/routing"
	"prices-api/internal/customers/registry"
	"prices-api/internal/keys"
)

// TierInfo is a recorded tier.
type TierInfo struct {
	Name string `json:"name"`
	registry.Tier
	Keys int `json:"keys"`
}

// Tiers lists the recorded tiers. Drift says whether the account agrees.
func (m *Manager) Tiers() []TierInfo {
	list := []TierInfo{}
	for _, name := range slices.Sorted(maps.Keys(m.Registry.Tiers)) {
		list = append(list, *m.tierInfo(name))
	}
	return list
}

func (m *Manager) tierInfo(name string) *TierInfo {
	info := &TierInfo{Name: name, Tier: m.Registry.Tiers[name]}
	for _, record := range m.Registry.Keys {
		if record.Tier == name {
			info.Keys++
		}
	}
	return info
}

// checkLimits refuses a tier that could not get what it pays for, and notes routes that are slower than it.
func (m *Manager) checkLimits(wanted limits.Plan) (notes []string, err error) {
	if !(wanted.Rate >= 0.001) || wanted.Burst < 1 || wanted.MonthlyQuota < 1 || wanted.MonthlyQuota > math.MaxInt32 {
		return nil, fmt.Errorf(
			"--rate %v, --burst %d and --quota %d must all be above 0, and the quota at most %d",
			wanted.Rate,
			wanted.Burst,
			wanted.MonthlyQuota,
			math.MaxInt32,
		)
	}
	if shortfalls := m.Deployed.Config.Shortfalls(wanted.Throttle); shortfalls != nil {
		s := shortfalls[0]
		return nil, fmt.Errorf(
			"a tier of %s would not get what it pays for: %s is %s and would refuse it first\n  raise that to %s and deploy, or sell less",
			wanted.Throttle,
			s.Field,
			limits.Figure(s.Has),
			limits.Figure(s.Needs),
		)
	}
	for _, route := range m.Deployed.Config.RoutesWith(routing.Keyed) {
		if layer := m.Deployed.Config.Binding(
			config.Caller{PlanRate: wanted.Rate, ManualTier: true},
			route.Throttle,
		); layer.Kind == config.MethodLayer {
			notes = append(
				notes,
				fmt.Sprintf(
					"%s is held to %s for all callers together, which is below this tier.",
					route.Name(),
					route.Throttle,
				),
			)
		}
	}
	return notes, nil
}

func (m *Manager) recordTier(name, planID string, wanted limits.Plan) (Outcome, error) {
	m.Registry.Tiers[name] = registry.Tier{
		PlanID:       planID,
		Rate:         wanted.Rate,
		Burst:        wanted.Burst,
		MonthlyQuota: wanted.MonthlyQuota,
	}
	return Outcome{Plan: m.tierInfo(name)}, m.save()
}

// CreateTier makes a plan on the stage and records it.
func (m *Manager) CreateTier(ctx context.Context, name string, wanted limits.Plan) (*Change, error) {
	if err := registry.CheckTierName(name); err != nil {
		return nil, err
	}
	notes, err := m.checkLimits(wanted)
	if err != nil {
		return nil, err
	}
	recorded, isRecorded := m.Registry.Tiers[name]
	if isRecorded && recorded.Limits() != wanted {
		return nil, fmt.Errorf(
			"the tier %s exists, with %s\n  change it with `pricesctl tier update`",
			name,
			recorded.Limits(),
		)
	}
	existing, err := m.plan(ctx, func(p keys.Plan) bool {
		return (isRecorded && p.ID == recorded.PlanID) ||
			(p.Name == m.Deployed.Config.Names.TierPlan(name) && p.Serves(m.Deployed.Stage))
	})
	if err != nil {
		return nil, err
	}
	if existing != nil && !existing.Has(wanted) {
		return nil, fmt.Errorf(
			"the plan %s exists, with %s\n  record it with `pricesctl drift --adopt %s --as %s`, then use `tier update`",
			existing.Name,
			existing.DescribeLimits(),
			existing.ID,
			name,
		)
	}
	if existing != nil {
		return &Change{
			Steps: []string{fmt.Sprintf("Record the existing plan %s as the tier %s", existing.ID, name)},
			Notes: notes,
			Apply: func(context.Context) (Outcome, error) { return m.recordTier(name, existing.ID, wanted) },
		}, nil
	}
	return &Change{
		Steps: []string{fmt.Sprintf("Create the tier %s: %s", name, wanted)},
		Notes: notes,
		Apply: func(ctx context.Context) (Outcome, error) {
			id, err := m.Deployed.Keys.CreatePlan(
				ctx,
				m.Deployed.Config.Names.TierPlan(name),
				wanted,
				m.Deployed.Stage,
				m.Deployed.Config.Names.KeyTags(names.IssuerOperator, name),
			)
			if err != nil {
				return Outcome{}, err
			}
			return m.recordTier(name, id, wanted)
		},
	}, nil
}

// UpdateTier gives a tier's plan its recorded limits with edit applied. With no edit, that undoes drift.
func (m *Manager) UpdateTier(ctx context.Context, name string, edit func(*limits.Plan)) (*Change, error) {
	tier, err := m.tier(name)
	if err != nil {
		return nil, err
	}
	wanted := tier.Limits()
	edit(&wanted)
	notes, err := m.checkLimits(wanted)
	if err != nil {
		return nil, err
	}
	plan, err := m.livePlan(ctx, name, tier)
	if err != nil {
		return nil, err
	}
	return &Change{
		Steps: []string{fmt.Sprintf("Change the tier %s from %s to %s", name, plan.DescribeLimits(), wanted)},
		Destructive: wanted.Rate < plan.Limits.Rate || wanted.Burst < plan.Limits.Burst ||
			wanted.MonthlyQuota < plan.Limits.MonthlyQuota ||
			!plan.Has(plan.Limits),
		Notes: notes,
		Apply: func(ctx context.Context) (Outcome, error) {
			if err := m.Deployed.Keys.UpdatePlan(ctx, *plan, wanted, m.Deployed.Stage); err != nil {
				return Outcome{}, err
			}
			return m.recordTier(name, tier.PlanID, wanted)
		},
	}, nil
}

func (m *Manager) livePlan(ctx context.Context, name string, tier registry.Tier) (*keys.Plan, error) {
	plan, err := m.plan(ctx, withID(tier.PlanID))
	if err == nil && plan == nil {
		err = fmt.Errorf(
			"the plan %s of the tier %s is not in %s\n  check your credentials, or make it again with `pricesctl tier create`",
			tier.PlanID,
			name,
			m.Deployed.Where(),
		)
	}
	return plan, err
}

// checkServing refuses a tier on which a key would not work.
func (m *Manager) checkServing(ctx context.Context, name string, tier registry.Tier) error {
	plan, err := m.livePlan(ctx, name, tier)
	if err == nil && !plan.Serves(m.Deployed.Stage) {
		err = fmt.Errorf(
			"the plan of the tier %s is not on the stage\n  put it back with `pricesctl tier update %[1]s`",
			name,
		)
	}
	return err
}

// DeleteTier removes a tier that no key is on.
func (m *Manager) DeleteTier(ctx context.Context, name string) (*Change, error) {
	tier, err := m.tier(name)
	if err != nil {
		return nil, err
	}
	if count := m.tierInfo(name).Keys; count > 0 {
		return nil, fmt.Errorf(
			"the tier %s still has %d key(s)\n  move or revoke them first; `pricesctl key list --tier %s` shows them",
			name,
			count,
			name,
		)
	}
	plan, err := m.plan(ctx, withID(tier.PlanID))
	if err != nil {
		return nil, err
	}
	if plan != nil {
		if members, err := m.unrecordedMembers(ctx, *plan); err != nil {
			return nil, err
		} else if len(members) > 0 {
			return nil, fmt.Errorf(
				"the key %s is on the tier %s, though nobody recorded it\n  record it with `pricesctl drift --adopt %[1]s`, then move or revoke it",
				members[0].ID,
				name,
			)
		}
	}
	return &Change{
		Steps:       []string{fmt.Sprintf("Delete the tier %s and its plan %s", name, tier.PlanID)},
		Destructive: true,
		Apply: effect(func(ctx context.Context) error {
			if plan != nil {
				if err := m.Deployed.Keys.DeletePlan(ctx, *plan); err != nil {
					return err
				}
			}
			delete(m.Registry.Tiers, name)
			return m.save()
		}),
	}, nil
}

// unrecordedMembers finds a plan's keys without GetUsagePlanKeys, which would return their values.
// It asks about each key that is not the portal's, and each that has used the plan lately.
func (m *Manager) unrecordedMembers(ctx context.Context, plan keys.Plan) (members []keys.Key, err error) {
	all, err := m.Deployed.Keys.List(ctx, "")
	if err != nil {
		return nil, err
	}
	recent, err := m.Deployed.Keys.Usage(ctx, plan.ID, "", DormantDays)
	if err != nil {
		return nil, err
	}
	for _, key := range all {
		if _, used := recent[key.ID]; m.recordOf(key.ID) != nil || (key.Issuer == names.IssuerPortal && !used) {
			continue
		}
		plans, err := m.Deployed.Keys.Plans(ctx, key.ID)
		if err != nil && !keys.IsNotFound(err) {
			return nil, err
		}
		if slices.ContainsFunc(plans, withID(plan.ID)) {
			members = append(members, key)
		}
	}
	return members, nil
}
