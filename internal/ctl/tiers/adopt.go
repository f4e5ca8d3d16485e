package tiers

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"prices-api/config/names"
	"prices-api/internal/customers/registry"
	"prices-api/internal/keys"
	"prices-api/internal/yamlfile"
)

// Adopt records a plan, with its keys, or a key that was made by hand. as names the tier or the customer.
func (m *Manager) Adopt(ctx context.Context, id, as string) (*Change, error) {
	plan, err := m.plan(ctx, withID(id))
	if err != nil {
		return nil, err
	}
	if plan != nil {
		return m.adoptPlan(ctx, *plan, cmp.Or(as, strings.TrimPrefix(plan.Name, m.Deployed.Config.Names.TierPlan(""))))
	}
	info, err := m.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	if (info.record != nil && info.record.ID != "") || info.ID == m.Deployed.StackKeyID {
		return nil, fmt.Errorf("the key %s is already accounted for", info.ID)
	}
	current, err := m.planOfKey(ctx, info.ID)
	if err != nil {
		return nil, err
	}
	tier := m.tierOfPlan(current.ID)
	if tier == "" {
		return nil, fmt.Errorf(
			"the key %s is on no recorded tier of %s\n  adopt its plan instead, or revoke it",
			info.ID,
			m.Deployed.Config.Name,
		)
	}
	key := keys.Key{ID: info.ID, Name: info.Name, Enabled: info.Enabled, Issuer: info.Issuer}
	customer := cmp.Or(as, info.Customer, tier)
	if err := registry.CheckSlug("customer", customer); err != nil {
		return nil, err
	}
	return &Change{
		Steps: []string{
			fmt.Sprintf("Record the key %s on the tier %s, for %s", key.ID, tier, customer),
		},
		Notes: []string{unmarkedNote},
		Apply: effect(func(ctx context.Context) error { return m.adoptKey(ctx, key, tier, customer) }),
	}, nil
}

const unmarkedNote = "A key made by hand meets the ordinary address limit until it is rotated."

func (m *Manager) adoptPlan(ctx context.Context, plan keys.Plan, name string) (*Change, error) {
	if err := registry.CheckTierName(name); err != nil {
		return nil, fmt.Errorf("%w\n  name the tier with --as", err)
	}
	recordedAs := m.tierOfPlan(plan.ID)
	if taken, exists := m.Registry.Tiers[name]; (exists && taken.PlanID != plan.ID) ||
		(recordedAs != "" && recordedAs != name) {
		return nil, fmt.Errorf(
			"the plan %s or the name %s is already recorded otherwise; see `pricesctl tier list`",
			plan.ID,
			name,
		)
	}
	if !plan.Serves(m.Deployed.Stage) || !plan.Has(plan.Limits) || plan.Limits.Rate == 0 || plan.Limits.Burst == 0 {
		return nil, fmt.Errorf(
			"the plan %s allows %s, but a tier needs a throttle and a monthly quota on the stage %s\n  change the plan by hand first",
			plan.ID,
			plan.DescribeLimits(),
			m.Deployed.Config.Name,
		)
	}
	notes, err := m.checkLimits(plan.Limits)
	if err != nil {
		return nil, err
	}
	members, err := m.unrecordedMembers(ctx, plan)
	if err != nil {
		return nil, err
	}
	change := &Change{
		Steps: []string{fmt.Sprintf("Record the plan %s as the tier %s: %s", plan.ID, name, plan.Limits)},
		Notes: append(notes, unmarkedNote),
	}
	for _, key := range members {
		change.Steps = append(change.Steps, fmt.Sprintf("Record its key %s (%s)", key.ID, yamlfile.Quote(key.Name)))
	}
	change.Apply = func(ctx context.Context) (Outcome, error) {
		outcome, err := m.recordTier(name, plan.ID, plan.Limits)
		for _, key := range members {
			if err == nil {
				err = m.adoptKey(ctx, key, name, cmp.Or(key.Customer, name))
			}
		}
		return outcome, err
	}
	return change, nil
}

// adoptKey only tags a key that is on the free plan: that makes it a self-service key, which is not recorded.
func (m *Manager) adoptKey(ctx context.Context, key keys.Key, tier, customer string) error {
	if tier == names.FreeTier {
		return m.Deployed.Keys.TagKey(
			ctx,
			key.ID,
			m.Deployed.Config.Names.KeyTags(cmp.Or(key.Issuer, names.IssuerOperator), tier),
		)
	}
	marker, err := m.Deployed.Secret(ctx, m.Deployed.Config.Names.MarkerSecret())
	if err != nil {
		return err
	}
	_, value, err := m.Deployed.Keys.Reveal(ctx, key.ID)
	if err != nil {
		return err
	}
	if err := m.Deployed.Keys.TagKey(
		ctx,
		key.ID,
		m.Deployed.Config.Names.KeyTags(names.IssuerOperator, tier),
	); err != nil {
		return err
	}
	record := m.record(func(r *registry.KeyRecord) bool { return r.ID == "" && r.Name == key.Name })
	if record == nil {
		record = &registry.KeyRecord{}
		m.Registry.Keys = append(m.Registry.Keys, record)
	}
	*record = registry.KeyRecord{
		ID:        key.ID,
		Name:      cmp.Or(key.Name, key.ID),
		Customer:  customer,
		Tier:      tier,
		Suspended: !key.Enabled,
		Unmarked:  !strings.HasPrefix(value, marker),
	}
	return m.save()
}
