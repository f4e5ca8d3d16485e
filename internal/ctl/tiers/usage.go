package tiers

import (
	"context"
	"maps"

	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/internal/customers/registry"
	"prices-api/internal/keys"
)

// DormantDays is how long a key must go unused to count as dormant.
const DormantDays = 30

// KeyUsage is a key's use this month. The figures are null if AWS has no row for it.
type KeyUsage struct {
	*KeyInfo
	Used      *int `json:"used"`
	Remaining *int `json:"remaining"`
	NearQuota bool `json:"nearQuota"` // a tenth or less is left
	Dormant   bool `json:"dormant"`
}

// A UsageReport covers every key of an environment.
type UsageReport struct {
	Keys []KeyUsage `json:"keys"`
	// AccountKeys counts other environments' keys too, since they share the cap.
	AccountKeys int `json:"accountKeys"`
	Headroom    int `json:"headroom"`
}

func (m *Manager) usageDays() int { return max(m.Deployed.Keys.Today().Day(), DormantDays) }

// Usage makes calls in proportion to pages, not keys.
func (m *Manager) Usage(ctx context.Context) (*UsageReport, error) {
	all, err := m.Deployed.Keys.List(ctx, "")
	if err != nil {
		return nil, err
	}
	plans := map[string]registry.Tier{
		names.FreeTier: {PlanID: m.Deployed.FreePlanID, MonthlyQuota: m.Deployed.Config.Settings.PlanQuota},
	}
	maps.Copy(plans, m.Registry.Tiers)
	rows := map[string]map[string]keys.Usage{}
	for name, plan := range plans {
		if rows[name], err = m.Deployed.Keys.Usage(ctx, plan.PlanID, "", m.usageDays()); err != nil {
			return nil, err
		}
	}
	report := &UsageReport{Keys: []KeyUsage{}, AccountKeys: len(all), Headroom: limits.MaxKeys - len(all)}
	for _, key := range m.describeAll(all) {
		// A key made by hand has no tier tag, but its row shows where it is.
		for name := range rows {
			if _, used := rows[name][key.ID]; used && key.Tier == "" {
				key.Tier = name
			}
		}
		report.Keys = append(report.Keys, m.usageOf(key, rows[key.Tier], plans[key.Tier].MonthlyQuota))
	}
	return report, nil
}

func (m *Manager) usageOf(key *KeyInfo, rows map[string]keys.Usage, quota int) KeyUsage {
	row, found := rows[key.ID]
	usage := KeyUsage{KeyInfo: key, Dormant: rows != nil && m.isDormant(key.Created, row, DormantDays)}
	if found {
		usage.Used, usage.Remaining = new(row.Used(m.Deployed.Keys.Today().Day())), &row.Remaining
		usage.NearQuota = row.Remaining <= quota/10
	}
	return usage
}
