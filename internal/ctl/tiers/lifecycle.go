package tiers

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/internal/customers/registry"
	"prices-api/internal/keys"
	"prices-api/internal/yamlfile"
)

// SetSuspended disables or enables keys. Their usage is kept.
func (m *Manager) SetSuspended(targets []*KeyInfo, suspended bool) *Change {
	change := &Change{Destructive: suspended, Notes: []string{"It takes about half a minute to have effect."}}
	verb := "Resume"
	if suspended {
		verb = "Suspend"
	}
	for _, key := range targets {
		change.Steps = append(change.Steps, fmt.Sprintf("%s the key %s (%s)", verb, key.ID, yamlfile.Quote(key.Name)))
	}
	change.Apply = effect(func(ctx context.Context) error {
		// The registry goes first, so that an interrupted suspension shows up as drift.
		recorded := false
		for _, key := range targets {
			if key.record != nil {
				key.record.Suspended, recorded = suspended, true
			}
		}
		if recorded {
			if err := m.save(); err != nil {
				return err
			}
		}
		for _, key := range targets {
			// A half-issued key is enabled only by finishing it, once it has its quota.
			if key.ID == "" || (!suspended && key.record != nil && key.record.Pending) {
				continue
			}
			if err := m.Deployed.Keys.SetSuspended(
				ctx,
				key.ID,
				suspended,
			); err != nil &&
				(!suspended || !keys.IsNotFound(err)) {
				return err
			}
		}
		return nil
	})
	return change
}

// Revoke deletes a key for good.
func (m *Manager) Revoke(key *KeyInfo) (*Change, error) {
	if key.Issuer == names.IssuerStack || key.ID == m.Deployed.StackKeyID {
		return nil, fmt.Errorf(
			"%s belongs to the stack %s, and only a deploy may delete it\n  you can suspend it",
			key.ID,
			m.Deployed.Config.Names.GatewayStack(),
		)
	}
	change := m.revoke(key.ID, key.record)
	if key.Issuer == names.IssuerPortal {
		change.Notes = []string{
			"Its holder can get a new key from the portal. To keep them out, suspend the key instead.",
		}
	}
	return change, nil
}

func (m *Manager) revoke(id string, record *registry.KeyRecord) *Change {
	return &Change{
		Steps:       []string{"Delete the key " + cmp.Or(id, "that was never created")},
		Destructive: true,
		Apply: effect(func(ctx context.Context) error {
			if id != "" {
				if err := m.Deployed.Keys.Delete(ctx, id); err != nil {
					return err
				}
			}
			if record == nil {
				return nil
			}
			if successor := m.successorOf(id); successor != nil {
				successor.Replaces = ""
			}
			m.Registry.Keys = slices.DeleteFunc(
				m.Registry.Keys,
				func(r *registry.KeyRecord) bool { return r == record },
			)
			return m.save()
		}),
	}
}

// Move puts a key on another tier. A key whose value lacks the marker would still meet the ordinary
// address limit there, so its holder gets a new key instead.
func (m *Manager) Move(ctx context.Context, key *KeyInfo, tierName, customer string) (*Change, error) {
	tier, err := m.tier(tierName)
	if err != nil {
		return nil, err
	}
	if key.record == nil && key.Tier == names.FreeTier && key.Issuer != names.IssuerStack {
		return m.upgrade(ctx, key, tierName, cmp.Or(customer, key.Customer, tierName))
	}
	record, err := m.manual(key)
	if err != nil {
		return nil, err
	}
	if err := m.checkServing(ctx, tierName, tier); err != nil {
		return nil, err
	}
	if record.Unmarked || record.Pending {
		successor, err := m.successor(record, tierName)
		if err != nil {
			return nil, err
		}
		return &Change{
			Steps: []string{
				fmt.Sprintf(
					"Issue %s on the tier %s to succeed %s, whose value cannot get the tier's rate",
					successor.Name,
					tierName,
					record.ID,
				),
			},
			Notes: []string{newKeyNote, finishNote(record)},
			Apply: func(ctx context.Context) (Outcome, error) { return m.provision(ctx, successor) },
		}, nil
	}
	current, err := m.planOfKey(ctx, record.ID)
	if err != nil {
		return nil, err
	}
	return &Change{
		Steps: []string{
			fmt.Sprintf("Move the key %s from the tier %s to %s", record.ID, record.Tier, tierName),
		},
		Destructive: true,
		Notes: []string{
			"A key can be on only one plan, so it may be refused briefly. It starts the new tier's quota afresh.",
		},
		Apply: func(ctx context.Context) (Outcome, error) {
			err := m.reattach(ctx, record, current, tierName)
			key.Tier = tierName
			return Outcome{KeyInfo: key}, err
		},
	}, nil
}

func (m *Manager) upgrade(ctx context.Context, free *KeyInfo, tier, customer string) (*Change, error) {
	if !free.Enabled {
		return nil, fmt.Errorf("the key %s is suspended\n  resume it first", free.ID)
	}
	change, err := m.Issue(ctx, tier, customer, false)
	if err == nil {
		change.Notes = append(
			change.Notes,
			fmt.Sprintf(
				"A free key's value cannot get a tier's rate, so this is a new key. %s stays on the free plan.",
				free.ID,
			),
		)
	}
	return change, err
}

func (m *Manager) reattach(ctx context.Context, record *registry.KeyRecord, current keys.Plan, tier string) error {
	if record.Tier != tier {
		record.Tier, record.Inherited = tier, limits.Spending{}
	}
	if err := m.save(); err != nil {
		return err
	}
	if err := m.Deployed.Keys.TagKey(
		ctx,
		record.ID,
		m.Deployed.Config.Names.KeyTags(names.IssuerOperator, tier),
	); err != nil {
		return err
	}
	planID := m.Registry.Tiers[tier].PlanID
	if current.ID != "" && current.ID != planID {
		if err := m.Deployed.Keys.Detach(ctx, record.ID, current.ID); err != nil {
			return err
		}
	}
	if err := m.Deployed.Keys.Attach(ctx, record.ID, planID); err != nil {
		return fmt.Errorf("the key %s is on no plan and does not work until you run this again: %w", record.ID, err)
	}
	return nil
}
