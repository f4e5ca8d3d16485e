package tiers

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"prices-api/config"
	"prices-api/internal/keys"
)

// TierInfo is a recorded tier.
type TierInfo struct {
	Name string `json:"name"`
	config.Tier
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
func (m *Manager) checkLimits(limits config.PlanLimits) (notes []string, err error) {
	if !(limits.Rate >= 0.001) || limits.Burst < 1 || limits.MonthlyQuota < 1 || limits.MonthlyQuota > math.MaxInt32 {
		return nil, fmt.Errorf("--rate %v, --burst %d and --quota %d must all be above 0, and the quota at most %d", limits.Rate, limits.Burst, limits.MonthlyQuota, math.MaxInt32)
	}
	if shortfalls := m.Shortfalls(limits.Throttle); shortfalls != nil {
		s := shortfalls[0]
		return nil, fmt.Errorf("a tier of %s would not get what it pays for: %s is %s and would refuse it first\n  raise that to %s and deploy, or sell less",
			limits.Throttle, s.Field, config.Figure(s.Has), config.Figure(s.Needs))
	}
	for _, route := range m.RoutesWith(config.Keyed) {
		if layer := m.Binding(config.Caller{PlanRate: limits.Rate, ManualTier: true}, route.Throttle); layer.Kind == config.MethodLayer {
			notes = append(notes, fmt.Sprintf("%s is held to %s for all callers together, which is below this tier.", route.Name(), route.Throttle))
		}
	}
	return notes, nil
}

func (m *Manager) recordTier(name, planID string, limits config.PlanLimits) (Outcome, error) {
	m.Registry.Tiers[name] = config.Tier{PlanID: planID, Rate: limits.Rate, Burst: limits.Burst, MonthlyQuota: limits.MonthlyQuota}
	return Outcome{Plan: m.tierInfo(name)}, m.save()
}

// CreateTier makes a plan on the stage and records it.
func (m *Manager) CreateTier(ctx context.Context, name string, limits config.PlanLimits) (*Change, error) {
	if err := config.CheckTierName(name); err != nil {
		return nil, err
	}
	notes, err := m.checkLimits(limits)
	if err != nil {
		return nil, err
	}
	recorded, isRecorded := m.Registry.Tiers[name]
	if isRecorded && recorded.Limits() != limits {
		return nil, fmt.Errorf("the tier %s exists, with %s\n  change it with `pricesctl tier update`", name, recorded.Limits())
	}
	existing, err := m.plan(ctx, func(p keys.Plan) bool {
		return (isRecorded && p.ID == recorded.PlanID) || (p.Name == m.TierPlan(name) && p.Serves(m.Stage))
	})
	if err != nil {
		return nil, err
	}
	if existing != nil && !existing.Has(limits) {
		return nil, fmt.Errorf("the plan %s exists, with %s\n  record it with `pricesctl drift --adopt %s --as %s`, then use `tier update`",
			existing.Name, existing.DescribeLimits(), existing.ID, name)
	}
	if existing != nil {
		return &Change{Steps: []string{fmt.Sprintf("Record the existing plan %s as the tier %s", existing.ID, name)}, Notes: notes,
			Apply: func(context.Context) (Outcome, error) { return m.recordTier(name, existing.ID, limits) }}, nil
	}
	return &Change{Steps: []string{fmt.Sprintf("Create the tier %s: %s", name, limits)}, Notes: notes, Apply: func(ctx context.Context) (Outcome, error) {
		id, err := m.Keys.CreatePlan(ctx, m.TierPlan(name), limits, m.Stage, m.KeyTags(config.IssuerOperator, name))
		if err != nil {
			return Outcome{}, err
		}
		return m.recordTier(name, id, limits)
	}}, nil
}

// UpdateTier gives a tier's plan its recorded limits with edit applied. With no edit, that undoes drift.
func (m *Manager) UpdateTier(ctx context.Context, name string, edit func(*config.PlanLimits)) (*Change, error) {
	tier, err := m.tier(name)
	if err != nil {
		return nil, err
	}
	limits := tier.Limits()
	edit(&limits)
	notes, err := m.checkLimits(limits)
	if err != nil {
		return nil, err
	}
	plan, err := m.livePlan(ctx, name, tier)
	if err != nil {
		return nil, err
	}
	return &Change{
		Steps:       []string{fmt.Sprintf("Change the tier %s from %s to %s", name, plan.DescribeLimits(), limits)},
		Destructive: limits.Rate < plan.Limits.Rate || limits.Burst < plan.Limits.Burst || limits.MonthlyQuota < plan.Limits.MonthlyQuota || !plan.Has(plan.Limits),
		Notes:       notes,
		Apply: func(ctx context.Context) (Outcome, error) {
			if err := m.Keys.UpdatePlan(ctx, *plan, limits, m.Stage); err != nil {
				return Outcome{}, err
			}
			return m.recordTier(name, tier.PlanID, limits)
		},
	}, nil
}

func (m *Manager) livePlan(ctx context.Context, name string, tier config.Tier) (*keys.Plan, error) {
	plan, err := m.plan(ctx, withID(tier.PlanID))
	if err == nil && plan == nil {
		err = fmt.Errorf("the plan %s of the tier %s is not in %s\n  check your credentials, or make it again with `pricesctl tier create`", tier.PlanID, name, m.Where())
	}
	return plan, err
}

// checkServing refuses a tier on which a key would not work.
func (m *Manager) checkServing(ctx context.Context, name string, tier config.Tier) error {
	plan, err := m.livePlan(ctx, name, tier)
	if err == nil && !plan.Serves(m.Stage) {
		err = fmt.Errorf("the plan of the tier %s is not on the stage\n  put it back with `pricesctl tier update %[1]s`", name)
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
		return nil, fmt.Errorf("the tier %s still has %d key(s)\n  move or revoke them first; `pricesctl key list --tier %s` shows them", name, count, name)
	}
	plan, err := m.plan(ctx, withID(tier.PlanID))
	if err != nil {
		return nil, err
	}
	if plan != nil {
		if members, err := m.unrecordedMembers(ctx, *plan); err != nil {
			return nil, err
		} else if len(members) > 0 {
			return nil, fmt.Errorf("the key %s is on the tier %s, though nobody recorded it\n  record it with `pricesctl drift --adopt %[1]s`, then move or revoke it", members[0].ID, name)
		}
	}
	return &Change{Steps: []string{fmt.Sprintf("Delete the tier %s and its plan %s", name, tier.PlanID)}, Destructive: true, Apply: effect(func(ctx context.Context) error {
		if plan != nil {
			if err := m.Keys.DeletePlan(ctx, *plan); err != nil {
				return err
			}
		}
		delete(m.Registry.Tiers, name)
		return m.save()
	})}, nil
}

// unrecordedMembers finds a plan's keys without GetUsagePlanKeys, which would return their values.
// It asks about each key that is not the portal's, and each that has used the plan lately.
func (m *Manager) unrecordedMembers(ctx context.Context, plan keys.Plan) (members []keys.Key, err error) {
	all, err := m.Keys.List(ctx, "")
	if err != nil {
		return nil, err
	}
	recent, err := m.Keys.Usage(ctx, plan.ID, "", DormantDays)
	if err != nil {
		return nil, err
	}
	for _, key := range all {
		if _, used := recent[key.ID]; m.recordOf(key.ID) != nil || (key.Issuer == config.IssuerPortal && !used) {
			continue
		}
		plans, err := m.Keys.Plans(ctx, key.ID)
		if err != nil && !keys.IsNotFound(err) {
			return nil, err
		}
		if slices.ContainsFunc(plans, withID(plan.ID)) {
			members = append(members, key)
		}
	}
	return members, nil
}
