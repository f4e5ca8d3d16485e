package tiers

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"prices-api/internal/customers/registry"
	"prices-api/internal/keys"
	"prices-api/internal/yamlfile"
)

// KeyInfo is a key as an operator sees it.
type KeyInfo struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Customer string    `json:"customer"`
	Tier     string    `json:"tier"`
	Issuer   string    `json:"issuer"`
	Enabled  bool      `json:"enabled"`
	Created  time.Time `json:"created"`
	Replaces string    `json:"replaces,omitempty"`

	record *registry.KeyRecord // nil for a key that is not a recorded manual one
}

func (m *Manager) describe(key keys.Key, record *registry.KeyRecord) *KeyInfo {
	info := &KeyInfo{
		ID:       key.ID,
		Name:     key.Name,
		Customer: key.Customer,
		Tier:     key.Tier,
		Issuer:   key.Issuer,
		Enabled:  key.Enabled,
		Created:  key.Created,
		record:   record,
	}
	if record != nil {
		info.Customer, info.Tier, info.Replaces = record.Customer, record.Tier, record.Replaces
	}
	return info
}

// isAnothers goes by name only for a key that has no tags.
func (m *Manager) isAnothers(key keys.Key) bool {
	if key.Env != "" {
		return key.Env != m.Deployed.Config.Name
	}
	return m.Deployed.Config.Names.IsOfAnotherEnvironment(key.Name)
}

// describeAll keeps the keys that are this environment's, or that belong to none.
func (m *Manager) describeAll(all []keys.Key) []*KeyInfo {
	records := map[string]*registry.KeyRecord{}
	for _, record := range m.Registry.Keys {
		records[record.ID] = record
	}
	list := []*KeyInfo{}
	for _, key := range all {
		if !m.isAnothers(key) || records[key.ID] != nil {
			list = append(list, m.describe(key, records[key.ID]))
		}
	}
	return list
}

// List returns the environment's keys, from their tags, with no call for each key.
func (m *Manager) List(ctx context.Context) ([]*KeyInfo, error) {
	all, err := m.Deployed.Keys.List(ctx, "")
	return m.describeAll(all), err
}

var keyID = regexp.MustCompile(`^[a-z0-9]{10}$`)

// Find returns the one key that has this id, name or customer. If several match, it lists them and stops.
func (m *Manager) Find(ctx context.Context, which string) (*KeyInfo, error) {
	return m.find(ctx, which, func(*KeyInfo) bool { return true })
}

// FindToSucceed passes over the half-issued successor that an interrupted run left, so that the same command can be run again.
func (m *Manager) FindToSucceed(ctx context.Context, which string) (*KeyInfo, error) {
	return m.find(
		ctx,
		which,
		func(k *KeyInfo) bool { return k.record == nil || !k.record.Pending || k.record.Replaces == "" },
	)
}

func (m *Manager) find(ctx context.Context, which string, eligible func(*KeyInfo) bool) (*KeyInfo, error) {
	// Only what looks like an id is sent in a URL or echoed, since people do paste a key's value by mistake.
	if keyID.MatchString(which) || m.recordOf(which) != nil {
		key, err := m.Deployed.Keys.Get(ctx, which)
		record := m.recordOf(which)
		switch {
		case err == nil && m.isAnothers(key) && record == nil:
			return nil, fmt.Errorf(
				"the key %s (%s) belongs to another environment than %s",
				which,
				yamlfile.Quote(key.Name),
				m.Deployed.Config.Name,
			)
		case err == nil:
			return m.describe(key, record), nil
		case !keys.IsNotFound(err):
			return nil, err
		}
	}
	found, err := m.matching(
		ctx,
		func(k *KeyInfo) bool { return k.ID == which || k.Name == which || (k.Customer == which && eligible(k)) },
	)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0 && keyID.MatchString(which):
		return nil, fmt.Errorf("%s has no key %s\n  `pricesctl key list` shows its keys", m.Deployed.Config.Name, which)
	case len(found) == 0:
		return nil, fmt.Errorf(
			"%s has no key with that id, name or customer\n  `pricesctl key list` shows its keys",
			m.Deployed.Config.Name,
		)
	case len(found) > 1:
		var lines []string
		for _, key := range found {
			lines = append(
				lines,
				fmt.Sprintf(
					"  %s  %s  %s",
					cmp.Or(key.ID, "(pending)"),
					yamlfile.Quote(key.Name),
					yamlfile.Quote(key.Tier),
				),
			)
		}
		return nil, fmt.Errorf("%d keys match; choose one by its id:\n%s", len(found), strings.Join(lines, "\n"))
	}
	return found[0], nil
}

// matching also covers records whose key does not exist, so that they can be revoked.
func (m *Manager) matching(ctx context.Context, wanted func(*KeyInfo) bool) ([]*KeyInfo, error) {
	list, err := m.List(ctx)
	for _, record := range m.Registry.Keys {
		// A key whose id was never recorded is ours only while it is disabled; see idByName.
		i := slices.IndexFunc(list, func(k *KeyInfo) bool {
			return k.ID == record.ID || (record.ID == "" && k.Name == record.Name && !k.Enabled)
		})
		if i >= 0 {
			list[i].record, list[i].Replaces = record, record.Replaces
		} else {
			list = append(list, m.describe(keys.Key{ID: record.ID, Name: record.Name}, record))
		}
	}
	return slices.DeleteFunc(list, func(k *KeyInfo) bool { return !wanted(k) }), err
}

// FindCustomer returns every key of a customer.
func (m *Manager) FindCustomer(ctx context.Context, customer string) ([]*KeyInfo, error) {
	if err := registry.CheckSlug("customer", customer); err != nil {
		return nil, err
	}
	found, err := m.matching(ctx, func(k *KeyInfo) bool { return k.Customer == customer })
	if err == nil && len(found) == 0 {
		err = fmt.Errorf(
			"%s has no customer called %s\n  `pricesctl key list` shows them",
			m.Deployed.Config.Name,
			customer,
		)
	}
	return found, err
}

// KeyDetail adds what takes a call of its own to learn.
type KeyDetail struct {
	KeyUsage
	Plan   string `json:"plan"`
	Limits string `json:"limits"`
}

// Show reports the plan that a key is really on, and its use of it.
func (m *Manager) Show(ctx context.Context, key *KeyInfo) (KeyDetail, error) {
	detail := KeyDetail{KeyUsage: KeyUsage{KeyInfo: key}}
	plan, err := m.planOfKey(ctx, key.ID)
	if err != nil || plan.ID == "" {
		return detail, err
	}
	rows, err := m.Deployed.Keys.Usage(ctx, plan.ID, key.ID, m.usageDays())
	return KeyDetail{m.usageOf(key, rows, plan.Limits.MonthlyQuota), plan.Name, plan.DescribeLimits()}, err
}
