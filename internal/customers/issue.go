package customers

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"time"

	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/internal/keys"
	"prices-api/internal/lambda/settings"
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
	Settings settings.Portal
	PlanID   func(context.Context) (string, error)
	Log      *slog.Logger
	Now      func() time.Time
}

// A change is one request's exclusive hold on an account.
type change struct {
	service *Service
	account *Account
	planID  string
	loaded  int
}

func (c *change) save(ctx context.Context) error {
	return c.service.Store.save(ctx, c.account, c.loaded)
}

// exclusively takes the account's lease, and saves whatever progress work has made, even if it fails.
func (s *Service) exclusively(
	ctx context.Context,
	account *Account,
	work func(*change, context.Context) error,
) (err error) {
	if s.isLeased(account) {
		return ErrBusy
	}
	c := &change{service: s, account: account, loaded: account.Version}
	if c.planID, err = s.PlanID(ctx); err != nil {
		return err
	}
	c.account.Writer, c.account.LeaseUntil = rand.Text(), s.Now().Add(Lease).Unix()
	if err = c.save(ctx); errors.Is(err, ErrBusy) {
		return err
	} else if err == nil {
		err = work(c, ctx)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	c.account.LeaseUntil = 0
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
	if c.account.KeyID != "" {
		key, err := c.service.ownKey(c.service.Keys.Get(ctx, c.account.KeyID))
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
	c.account.KeyID, c.account.KeyCreated = id, c.service.Now().Unix()
	if err := c.save(ctx); err != nil {
		return err
	}
	return c.activate(ctx, false)
}

func (c *change) activate(ctx context.Context, suspended bool) error {
	err := c.service.Keys.Activate(ctx, keys.Activation{
		KeyID:     c.account.KeyID,
		PlanID:    c.planID,
		Quota:     c.service.Settings.Plan.MonthlyQuota,
		Inherited: c.account.Inherited,
		Suspended: suspended,
	})
	c.account.Active = err == nil
	return err
}

// create makes a disabled key, for an account that has none or whose key seems to be gone.
func (c *change) create(ctx context.Context) (id string, err error) {
	count, err := c.service.Store.keyCount(ctx)
	if err != nil {
		return "", err
	}
	// A key that takes the place of one that we deleted adds nothing to the count.
	adds := c.account.KeyCreated == 0 || (c.account.KeyID != "" && c.account.Handover == nil)
	if adds && count >= limits.MaxKeys-reservedKeys {
		return "", c.atCap(count)
	}
	env := c.service.Settings.Names()
	name := keys.Name(env, "discord-"+strings.TrimPrefix(c.account.ID, accountPrefix), strings.ToLower(rand.Text()[:6]))
	if id, err = c.service.Keys.Create(
		ctx,
		name,
		"",
		env.KeyTags(names.IssuerPortal, names.FreeTier),
	); keys.IsAtCap(
		err,
	) {
		return "", c.atCap(limits.MaxKeys)
	} else if err != nil {
		return "", err
	}
	if adds {
		// The count is only an estimate, so failing to raise it does not cost the visitor their key.
		countErr := c.service.Store.countKey(ctx)
		c.service.Log.Info("created a key", "keyId", id, names.KeyCountField, count+1, "countError", countErr)
	}
	// A denial means that the old key is gone only if our grants work, which the creation has just shown.
	if c.account.KeyID != "" {
		if _, err := c.service.ownKey(c.service.Keys.Get(ctx, c.account.KeyID)); !errors.Is(err, ErrNoKey) {
			return "", errors.Join(errors.New("the old key may still exist"), err)
		}
	}
	return id, nil
}

func (c *change) atCap(count int) error {
	c.service.Log.Warn("refused a key at the cap", names.KeyCountField, count)
	return ErrAtCap
}

// ownKey turns a key that is deleted, or is no longer a self-service one, into ErrNoKey.
// Our grant depends on a key's tags, so AWS may answer either case with a denial.
func (s *Service) ownKey(key keys.Key, err error) (keys.Key, error) {
	if keys.IsNotFound(err) || keys.IsDenied(err) ||
		(err == nil && (key.Issuer != names.IssuerPortal || key.Env != s.Settings.Env)) {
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
