package tiers

import (
	"context"
	"fmt"

	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/internal/customers/registry"
)

// UsageLagNote goes with every usage figure.
const UsageLagNote = "Usage figures lag by minutes or more, so the latest requests are not counted."

func (m *Manager) manual(key *KeyInfo) (*registry.KeyRecord, error) {
	switch {
	case key.record != nil:
		return key.record, nil
	case key.Issuer == names.IssuerPortal:
		return nil, fmt.Errorf(
			"%s is a self-service key, which its holder replaces in the portal\n  you can suspend, revoke or move it",
			key.ID,
		)
	case key.Issuer == names.IssuerStack:
		return nil, fmt.Errorf(
			"%s belongs to the stack %s, and only a deploy may change it",
			key.ID,
			m.Deployed.Config.Names.GatewayStack(),
		)
	}
	return nil, fmt.Errorf("nobody recorded the key %s\n  record it with `pricesctl drift --adopt %[1]s`", key.ID)
}

// Rotate issues a successor with the key's remaining quota. Both work until FinishRotation.
// If remaining is nil, the figure comes from AWS.
func (m *Manager) Rotate(ctx context.Context, key *KeyInfo, remaining *int) (*Change, error) {
	old, err := m.manual(key)
	if err != nil {
		return nil, err
	}
	if old.Pending && m.recordOf(old.Replaces) != nil {
		old = m.recordOf(old.Replaces) // it is the successor that an interrupted run left
	}
	successor, err := m.successor(old, old.Tier)
	if err != nil {
		return nil, err
	}
	tier := m.Registry.Tiers[old.Tier]
	spent, err := m.spent(ctx, old, remaining)
	if err != nil {
		return nil, err
	}
	return &Change{
		Steps: []string{
			fmt.Sprintf(
				"Issue %s to succeed %s, with %s of %s requests left this month",
				successor.Name,
				old.ID,
				limits.Figure(max(tier.MonthlyQuota-spent.Spent, 0)),
				limits.Figure(tier.MonthlyQuota),
			),
		},
		Notes: []string{newKeyNote, UsageLagNote, finishNote(old)},
		Apply: func(ctx context.Context) (Outcome, error) {
			successor.Inherited = spent
			return m.provision(ctx, successor)
		},
	}, nil
}

func finishNote(old *registry.KeyRecord) string {
	return fmt.Sprintf("The old key works until you run `pricesctl key rotate %s --finish`.", old.ID)
}

// successor returns the record of the key that will replace old, which an interrupted run may have left.
func (m *Manager) successor(old *registry.KeyRecord, tier string) (*registry.KeyRecord, error) {
	started := m.successorOf(old.ID)
	switch {
	case old.Pending:
		return nil, fmt.Errorf(
			"%s was never fully issued\n  run the command that began it again, or revoke it",
			old.Name,
		)
	case started != nil && started.Pending && started.Tier == tier:
		return started, nil
	case started != nil || old.Replaces != "":
		return nil, fmt.Errorf(
			"%s is already part of a rotation\n  end it with `pricesctl key rotate %[1]s --finish`, or revoke the newer key",
			old.ID,
		)
	}
	record := m.newRecord(old.Customer, tier)
	record.Replaces, record.Suspended = old.ID, old.Suspended
	return record, nil
}

// spent stops on a missing row instead of guessing, since the key may be unused or its figures may lag.
func (m *Manager) spent(ctx context.Context, key *registry.KeyRecord, remaining *int) (limits.Spending, error) {
	tier := m.Registry.Tiers[key.Tier]
	if remaining != nil {
		if *remaining < 0 || *remaining > tier.MonthlyQuota {
			return limits.Spending{}, fmt.Errorf(
				"--remaining is %d, but the tier allows from 0 to %d",
				*remaining,
				tier.MonthlyQuota,
			)
		}
		return m.Deployed.Keys.Spending(tier.MonthlyQuota - *remaining), nil
	}
	row, found, err := m.Deployed.Keys.MonthUsage(ctx, tier.PlanID, key.ID)
	if err == nil && !found {
		err = fmt.Errorf(
			"AWS has no usage for %s this month: it is unused, or its figures lag\n  try again later, or say what is left with --remaining N (at most %d)",
			key.ID,
			max(tier.MonthlyQuota-m.Deployed.Keys.SpentThisMonth(key.Inherited), 0),
		)
	}
	return m.Deployed.Keys.Spent(row, tier.MonthlyQuota, key.Inherited), err
}

// FinishRotation deletes the older key of a rotation, given either key, once the newer one is known to work.
func (m *Manager) FinishRotation(ctx context.Context, key *KeyInfo) (*Change, error) {
	record, err := m.manual(key)
	if err != nil {
		return nil, err
	}
	successor := m.successorOf(record.ID)
	if successor == nil {
		successor = record
	}
	old := m.recordOf(successor.Replaces)
	switch {
	case old == nil:
		return nil, fmt.Errorf("%s is not part of a rotation", record.ID)
	case successor.Pending:
		return nil, fmt.Errorf(
			"the new key was never fully issued\n  run the command that began it again, on %s",
			old.ID,
		)
	}
	live, err := m.Deployed.Keys.Get(ctx, successor.ID)
	if err != nil {
		return nil, fmt.Errorf("the new key %s cannot be read, so the old one stays: %w", successor.ID, err)
	}
	plan, err := m.planOfKey(ctx, successor.ID)
	if err != nil {
		return nil, err
	}
	if (!live.Enabled && !old.Suspended) || m.tierOfPlan(plan.ID) != successor.Tier {
		return nil, fmt.Errorf(
			"the new key %s is suspended or off its plan, so the old one stays\n  `pricesctl drift` says what is wrong",
			successor.ID,
		)
	}
	return m.revoke(old.ID, old), nil
}
