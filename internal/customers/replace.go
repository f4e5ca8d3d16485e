package customers

import (
	"context"
	"errors"
	"time"

	"prices-api/internal/keys"
)

// Replace swaps the key with this id for a new one that inherits its quota. Naming the key makes a
// repeated request harmless. With no id, it issues a key only if the account's is gone.
func (s *Service) Replace(ctx context.Context, discordID, keyID string) error {
	account, err := s.Store.Account(ctx, discordID)
	switch {
	case err != nil:
		return err
	case !account.Active:
		return s.exclusively(ctx, account, (*change).issue)
	case account.KeyID != keyID && keyID != "":
		return nil
	}
	return s.exclusively(
		ctx,
		account,
		func(c *change, ctx context.Context) error { return c.replace(ctx, keyID == "") },
	)
}

// replacementsLeft does not count a replacement that is under way against itself.
func (s *Service) replacementsLeft(account *Account) int {
	left := s.Settings.ReplacementsPerMonth - s.Keys.SpentThisMonth(account.Replacements)
	if account.Handover != nil {
		left++
	}
	return max(left, 0)
}

func (c *change) replace(ctx context.Context, onlyIfGone bool) error {
	key, err := c.service.ownKey(c.service.Keys.Get(ctx, c.account.KeyID))
	gone := errors.Is(err, ErrNoKey)
	switch {
	case gone:
	case err != nil || onlyIfGone:
		return err
	case !key.Enabled:
		return ErrSuspended
	case c.service.replacementsLeft(c.account) == 0:
		return ErrTooManyReplacements
	}
	handover, err := c.handover(ctx, gone)
	if err != nil {
		return err
	}
	if gone {
		id, err := c.create(ctx)
		if err != nil {
			return err
		}
		c.inherit(handover)
		return c.recordAndActivate(ctx, id)
	}
	if c.account.Handover == nil {
		c.account.Replacements = c.service.Keys.Spending(c.service.Keys.SpentThisMonth(c.account.Replacements) + 1)
	}
	c.account.Handover = &handover
	if err := c.save(ctx); err != nil {
		return err
	}
	// The old key goes first: it may have leaked, and two keys must never work at once.
	if err := c.service.Keys.Delete(ctx, c.account.KeyID); err != nil {
		return err
	}
	c.inherit(handover)
	return c.issue(ctx)
}

// inherit leaves the account with no key, and with what the next one takes over.
func (c *change) inherit(handover Handover) {
	c.account.KeyID, c.account.Active, c.account.Handover, c.account.Inherited, c.account.EarlierDaily = "", false, nil, handover.Spending, handover.Daily
}

// handover works out what the key has spent, and never takes a missing row to mean nothing.
func (c *change) handover(ctx context.Context, gone bool) (Handover, error) {
	row, found, err := c.service.Keys.MonthUsage(ctx, c.planID, c.account.KeyID)
	if err != nil && (!gone || !keys.IsNotFound(err)) {
		return Handover{}, err
	}
	if found {
		return c.service.summarise(c.account, row), nil
	}
	if gone && c.account.Handover != nil {
		return *c.account.Handover, nil
	}
	last, err := c.service.figures(ctx, c.account)
	if err != nil {
		return Handover{}, err
	}
	last.Spending = c.service.Keys.SpentAtMost(
		time.Unix(c.account.KeyCreated, 0),
		c.service.Settings.Plan,
		last.Spending,
	)
	return last.Handover, nil
}

// summarise adds a key's row for this month to what the account's earlier keys used.
func (s *Service) summarise(account *Account, row keys.Usage) Handover {
	daily := append([]int(nil), row.Daily...)
	if s.Keys.IsThisMonth(account.Inherited) {
		for i := range min(len(daily), len(account.EarlierDaily)) {
			daily[i] += account.EarlierDaily[i]
		}
	}
	return Handover{s.Keys.Spent(row, s.Settings.Plan.MonthlyQuota, account.Inherited), daily}
}
