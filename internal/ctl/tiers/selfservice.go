package tiers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"prices-api/config/names"
	"prices-api/internal/customers"
	"prices-api/internal/keys"
)

// strayAge is well past the longest that the portal takes between creating a key and recording it.
const strayAge = 10 * time.Minute

func (m *Manager) isDormant(created time.Time, row keys.Usage, days int) bool {
	return created.Before(m.Deployed.Keys.Today().AddDate(0, 0, -days)) && row.Used(days) == 0
}

func (m *Manager) isPortals(key keys.Key) bool {
	return key.Env == m.Deployed.Config.Name && key.Issuer == names.IssuerPortal
}

// Sweep deletes the disabled keys that the portal created but never recorded, and corrects its count of keys.
func (m *Manager) Sweep(ctx context.Context) (*Change, error) {
	// Keys are listed before accounts, so that one recorded in between is not taken for a stray.
	all, err := m.Deployed.Keys.List(ctx, "")
	if err != nil {
		return nil, err
	}
	claimed, err := customers.NewStore(m.Deployed.AWS, m.Deployed.Config.Names).KeyIDs(ctx)
	if err != nil {
		return nil, err
	}
	var strays []keys.Key
	var notes []string
	for _, key := range all {
		switch {
		case !m.isPortals(key) || claimed[key.ID] || key.MarkedSuspended || m.Deployed.Now().Sub(key.Created) < strayAge:
		case key.Enabled:
			// The portal never leaves one of these. The table may have been restored from a backup.
			notes = append(
				notes,
				fmt.Sprintf("%s works, but no account claims it. It is left for you to revoke.", key.ID),
			)
		default:
			strays = append(strays, key)
		}
	}
	return m.deleteKeys(
		strays,
		"stray",
		len(all),
		notes,
		func(context.Context, keys.Key) (bool, error) { return true, nil },
	), nil
}

// Reclaim deletes self-service keys that have gone unused for so many days. Suspended keys stay, or their holders could start again.
func (m *Manager) Reclaim(ctx context.Context, days int, evenWithoutUsage bool) (*Change, error) {
	const mostDays = 90 // AWS reports no further back
	if days < DormantDays || days > mostDays {
		return nil, fmt.Errorf("--days is %d, but it must be from %d to %d", days, DormantDays, mostDays)
	}
	all, err := m.Deployed.Keys.List(ctx, "")
	if err != nil {
		return nil, err
	}
	rows, err := m.Deployed.Keys.Usage(ctx, m.Deployed.FreePlanID, "", days)
	if err != nil {
		return nil, err
	}
	dormant := slices.DeleteFunc(slices.Clone(all), func(key keys.Key) bool {
		return !m.isPortals(key) || !key.Enabled || !m.isDormant(key.Created, rows[key.ID], days)
	})
	if len(rows) == 0 && len(dormant) > 0 && !evenWithoutUsage {
		return nil, errors.New(
			"AWS reports no usage for any key, so every key looks dormant\n  if that is really so, pass --even-without-usage",
		)
	}
	notes := []string{UsageLagNote, "Their holders can get a new key from the portal."}
	// A key that was moved to a tier by hand has no usage on the free plan either.
	return m.deleteKeys(dormant, "dormant", len(all), notes, func(ctx context.Context, key keys.Key) (bool, error) {
		plan, err := m.planOfKey(ctx, key.ID)
		return plan.ID == m.Deployed.FreePlanID, err
	}), nil
}

func (m *Manager) deleteKeys(
	doomed []keys.Key,
	why string,
	accountKeys int,
	notes []string,
	confirm func(context.Context, keys.Key) (bool, error),
) *Change {
	change := &Change{Destructive: len(doomed) > 0, Notes: notes}
	for _, key := range doomed {
		change.Steps = append(
			change.Steps,
			fmt.Sprintf("Delete the %s key %s, created on %s", why, key.ID, key.Created.Format(time.DateOnly)),
		)
	}
	change.Steps = append(change.Steps, "Correct the portal's count of keys")
	change.Apply = effect(func(ctx context.Context) error {
		for _, key := range doomed {
			confirmed, err := confirm(ctx, key)
			if confirmed {
				accountKeys--
				err = m.Deployed.Keys.Delete(ctx, key.ID)
			}
			if err != nil && !keys.IsNotFound(err) {
				return err
			}
			m.Deployed.Keys.Progress("keys deleted", 1)
		}
		return customers.NewStore(m.Deployed.AWS, m.Deployed.Config.Names).SetKeyCount(ctx, accountKeys)
	})
	return change
}
