package tiers

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"prices-api/config/names"
	"prices-api/internal/customers/registry"
	"prices-api/internal/keys"
)

const newKeyNote = "The value is shown this once; `pricesctl key reveal` shows it again. A new key can take half a minute to work."

// Issue gives a customer a key on a tier. Unless another is set, it refuses a second one, so a rerun makes no duplicate.
func (m *Manager) Issue(ctx context.Context, tierName, customer string, another bool) (*Change, error) {
	tier, err := m.tier(tierName)
	if err != nil {
		return nil, err
	}
	if err := registry.CheckSlug("customer", customer); err != nil {
		return nil, err
	}
	if err := m.checkServing(ctx, tierName, tier); err != nil {
		return nil, err
	}
	theirs := func(r *registry.KeyRecord) bool { return r.Customer == customer }
	if m.record(theirs) != nil &&
		m.record(func(r *registry.KeyRecord) bool { return theirs(r) && !r.Suspended }) == nil {
		return nil, fmt.Errorf(
			"%s is suspended\n  lift that first with `pricesctl key resume --customer %[1]s`",
			customer,
		)
	}
	record := m.record(func(r *registry.KeyRecord) bool {
		return theirs(r) && r.Tier == tierName && r.Pending && r.Replaces == ""
	})
	if record == nil {
		if held := m.record(
			func(r *registry.KeyRecord) bool { return theirs(r) && r.Tier == tierName },
		); held != nil &&
			!another {
			return nil, fmt.Errorf(
				"%s already has the key %s on %s\n  `pricesctl key reveal %[2]s` shows it; for a second key, pass --another or a different --customer",
				customer,
				held.ID,
				tierName,
			)
		}
		record = m.newRecord(customer, tierName)
	}
	return &Change{
		Steps: []string{fmt.Sprintf("Issue the key %s to %s on the tier %s", record.Name, customer, tierName)},
		Notes: []string{newKeyNote},
		Apply: func(ctx context.Context) (Outcome, error) { return m.provision(ctx, record) },
	}, nil
}

// newRecord numbers a customer's keys, so that no two share a name.
func (m *Manager) newRecord(customer, tier string) *registry.KeyRecord {
	last, stem := 0, keys.Name(m.Deployed.Config.Names, customer, "")
	for _, record := range m.Registry.Keys {
		if number, err := strconv.Atoi(strings.TrimPrefix(record.Name, stem)); err == nil {
			last = max(last, number)
		}
	}
	return &registry.KeyRecord{Name: stem + strconv.Itoa(last+1), Customer: customer, Tier: tier, Pending: true}
}

// provision takes a pending record to a working key, from wherever an earlier run stopped.
func (m *Manager) provision(ctx context.Context, record *registry.KeyRecord) (Outcome, error) {
	if !slices.Contains(m.Registry.Keys, record) {
		m.Registry.Keys = append(m.Registry.Keys, record)
	}
	if err := m.save(); err != nil {
		return Outcome{}, err
	}
	if err := m.findOrCreate(ctx, record); err != nil {
		return Outcome{}, err
	}
	tier := m.Registry.Tiers[record.Tier]
	err := m.Deployed.Keys.Activate(ctx, keys.Activation{
		KeyID:     record.ID,
		PlanID:    tier.PlanID,
		Quota:     tier.MonthlyQuota,
		Inherited: record.Inherited,
		Suspended: record.Suspended,
	})
	if err != nil {
		return Outcome{}, err
	}
	key, value, err := m.Deployed.Keys.Reveal(ctx, record.ID)
	if err != nil {
		return Outcome{}, err
	}
	record.Pending = false
	return Outcome{KeyInfo: m.describe(key, record), Value: value}, m.save()
}

func (m *Manager) findOrCreate(ctx context.Context, record *registry.KeyRecord) (err error) {
	if record.ID, err = m.idByName(ctx, record); err != nil {
		return err
	}
	if record.ID == "" {
		// The firewall gives values that begin with the marker a higher address limit.
		marker, err := m.Deployed.Secret(ctx, m.Deployed.Config.Names.MarkerSecret())
		if err != nil {
			return err
		}
		if record.ID, err = m.Deployed.Keys.Create(
			ctx,
			record.Name,
			marker+rand.Text(),
			m.Deployed.Config.Names.KeyTags(names.IssuerOperator, record.Tier),
		); err != nil {
			return err
		}
	}
	return m.save()
}

// idByName finds a key whose creation got through although its reply did not.
func (m *Manager) idByName(ctx context.Context, record *registry.KeyRecord) (string, error) {
	if record.ID != "" {
		return record.ID, nil
	}
	named, err := m.Deployed.Keys.List(ctx, record.Name)
	for _, key := range named {
		if key.Name != record.Name || key.Env != m.Deployed.Config.Name || key.Issuer != names.IssuerOperator {
			continue
		}
		// We enable a key only after recording its id, so this one was issued from another checkout.
		if key.Enabled || key.Tier != record.Tier {
			return "", fmt.Errorf(
				"a key called %s is already in use, as %s, but is not in %s\n  pull the latest registry, or record the key with `pricesctl drift --adopt %[2]s`",
				key.Name,
				key.ID,
				m.Deployed.Config.RegistryPath(),
			)
		}
		return key.ID, nil
	}
	return "", err
}
