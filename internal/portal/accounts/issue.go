package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"time"

	"prices-api/config"
	"prices-api/internal/keys"
)

// Reasons for a refusal that a visitor can be told.
var (
	ErrBusy                = errors.New("another request is changing this account's key")
	ErrAtCap               = errors.New("no more keys can be issued")
	ErrSuspended           = errors.New("the key is suspended")
	ErrNoKey               = errors.New("the account has no key")
	ErrTooManyReplacements = errors.New("no replacements are left this month")
)

const (
	// Lease outlasts the function's timeout, so a request that holds one is never overtaken.
	Lease = 20 * time.Second
	// reservedKeys leaves room under the cap for manual tiers and deploys.
	reservedKeys = 100
)

// A Service issues, replaces and reports on self-service keys.
type Service struct {
	Store    *Store
	Keys     *keys.Client
	Settings config.PortalSettings
	PlanID   func(context.Context) (string, error)
	Log      *slog.Logger
	Now      func() time.Time
}

// A change is one request's exclusive hold on an account.
type change struct {
	*Service
	*Account
	planID string
	loaded int
}

func (c *change) save(ctx context.Context) error { return c.Store.save(ctx, c.Account, c.loaded) }

// exclusively takes the account's lease, and saves whatever progress work has made, even if it fails.
func (s *Service) exclusively(ctx context.Context, account *Account, work func(*change, context.Context) error) (err error) {
	if s.isLeased(account) {
		return ErrBusy
	}
	c := &change{Service: s, Account: account, loaded: account.Version}
	if c.planID, err = s.PlanID(ctx); err != nil {
		return err
	}
	c.Writer, c.LeaseUntil = rand.Text(), s.Now().Add(Lease).Unix()
	if err = c.save(ctx); errors.Is(err, ErrBusy) {
		return err
	} else if err == nil {
		err = work(c, ctx)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	c.LeaseUntil = 0
	return cmp.Or(err, c.save(ctx))
}

func (s *Service) isLeased(account *Account) bool { return account.LeaseUntil > s.Now().Unix() }

// Ensure gives an account its first key, or finishes one that was left half issued.
func (s *Service) Ensure(ctx context.Context, discordID string) error {
	account, err := s.Store.Account(ctx, discordID)
	if err != nil || account.Active {
		return err
	}
	return s.exclusively(ctx, account, (*change).issue)
}

// issue creates a key disabled, records it, attaches it and then enables it, so that wherever it
// stops, no key works that the table does not know.
func (c *change) issue(ctx context.Context) error {
	if c.KeyID != "" {
		key, err := c.ownKey(c.Keys.Get(ctx, c.KeyID))
		if err == nil {
			return c.activate(ctx, key.MarkedSuspended)
		} else if !errors.Is(err, ErrNoKey) {
			return err
		}
	}
	id, err := c.create(ctx)
	if err != nil {
		return err
	}
	return c.recordAndActivate(ctx, id)
}

func (c *change) recordAndActivate(ctx context.Context, id string) error {
	c.KeyID, c.KeyCreated = id, c.Now().Unix()
	if err := c.save(ctx); err != nil {
		return err
	}
	return c.activate(ctx, false)
}

func (c *change) activate(ctx context.Context, suspended bool) error {
	err := c.Keys.Activate(ctx, keys.Activation{
		KeyID: c.KeyID, PlanID: c.planID, Quota: c.Settings.Plan.MonthlyQuota, Inherited: c.Inherited, Suspended: suspended,
	})
	c.Active = err == nil
	return err
}

// create makes a disabled key, for an account that has none or whose key seems to be gone.
func (c *change) create(ctx context.Context) (id string, err error) {
	count, err := c.Store.keyCount(ctx)
	if err != nil {
		return "", err
	}
	// A key that takes the place of one that we deleted adds nothing to the count.
	adds := c.KeyCreated == 0 || (c.KeyID != "" && c.Handover == nil)
	if adds && count >= config.MaxKeys-reservedKeys {
		return "", c.atCap(count)
	}
	names := config.Names{Name: c.Settings.Env}
	name := keys.Name(names, "discord-"+strings.TrimPrefix(c.ID, accountPrefix), strings.ToLower(rand.Text()[:6]))
	if id, err = c.Keys.Create(ctx, name, "", names.KeyTags(config.IssuerPortal, config.FreeTier)); keys.IsAtCap(err) {
		return "", c.atCap(config.MaxKeys)
	} else if err != nil {
		return "", err
	}
	if adds {
		// The count is only an estimate, so failing to raise it does not cost the visitor their key.
		countErr := c.Store.countKey(ctx)
		c.Log.Info("created a key", "keyId", id, config.KeyCountField, count+1, "countError", countErr)
	}
	// A denial means that the old key is gone only if our grants work, which the creation has just shown.
	if c.KeyID != "" {
		if _, err := c.ownKey(c.Keys.Get(ctx, c.KeyID)); !errors.Is(err, ErrNoKey) {
			return "", errors.Join(errors.New("the old key may still exist"), err)
		}
	}
	return id, nil
}

func (c *change) atCap(count int) error {
	c.Log.Warn("refused a key at the cap", config.KeyCountField, count)
	return ErrAtCap
}

// ownKey turns a key that is deleted, or is no longer a self-service one, into ErrNoKey.
// Our grant depends on a key's tags, so AWS may answer either case with a denial.
func (s *Service) ownKey(key keys.Key, err error) (keys.Key, error) {
	if keys.IsNotFound(err) || keys.IsDenied(err) || (err == nil && (key.Issuer != config.IssuerPortal || key.Env != s.Settings.Env)) {
		return keys.Key{}, ErrNoKey
	}
	return key, err
}

// Reveal returns the value of an account's key.
func (s *Service) Reveal(ctx context.Context, discordID string) (string, error) {
	account, err := s.Store.Account(ctx, discordID)
	if err != nil {
		return "", err
	}
	if !account.Active {
		return "", ErrNoKey
	}
	key, value, err := s.Keys.Reveal(ctx, account.KeyID)
	if key, err = s.ownKey(key, err); err != nil {
		return "", err
	}
	if !key.Enabled {
		return "", ErrSuspended
	}
	return value, nil
}
