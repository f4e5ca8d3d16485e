package customers

import (
	"context"
	"errors"
	"strings"
	"time"

	"prices-api/internal/keys"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

// figuresMaxAge spares the control plane, whose 10 calls a second the whole AWS account shares.
const figuresMaxAge = time.Minute

// figures caches what the control plane last said of a key, for every instance of the portal.
type figures struct {
	Item
	Handover
	KeyID          string     `dynamodbav:"keyId"`
	AccountVersion int        `dynamodbav:"accountVersion"`
	State          keys.State `dynamodbav:"state"`
	Tried          int64      `dynamodbav:"tried"`
	Fetched        int64      `dynamodbav:"fetched"`
}

// A View is what the dashboard shows.
type View struct {
	KeyID            string
	State            keys.State
	Spent            int
	Daily            []int     // from the 1st
	Fetched          time.Time // zero if there are no figures yet
	Stale            bool      // the last attempt to refresh them failed
	ReplacementsLeft int
}

// figures returns what was last known of the account's current key, in this month.
func (s *Service) figures(ctx context.Context, account *Account) (figures, error) {
	var stored figures
	id := figuresPrefix + strings.TrimPrefix(account.ID, accountPrefix)
	err := s.Store.get(ctx, id, &stored)
	if stored.KeyID == account.KeyID && s.Keys.IsThisMonth(stored.Spending) {
		return stored, err
	}
	blank := figures{
		Item:     Item{id, format},
		KeyID:    account.KeyID,
		State:    keys.Working,
		Handover: Handover{Spending: s.Keys.Spending(0)},
	}
	if s.Keys.IsThisMonth(account.Inherited) {
		blank.Handover = Handover{account.Inherited, account.EarlierDaily}
	}
	return blank, err
}

// View reports on an account. If the control plane is throttled or down, it gives the last figures.
func (s *Service) View(ctx context.Context, discordID string) (View, error) {
	account, err := s.Store.Account(ctx, discordID)
	switch {
	case err != nil:
		return View{}, err
	case s.isLeased(account) && !account.Active:
		return View{State: keys.Preparing}, nil
	case !account.Active:
		return View{State: keys.Missing}, nil
	}
	f, err := s.figures(ctx, account)
	if err != nil {
		return View{}, err
	}
	if f.AccountVersion != account.Version || s.Now().Sub(time.Unix(f.Tried, 0)) > figuresMaxAge+time.Second {
		f.AccountVersion, f.Tried = account.Version, s.Now().Unix()
		if err := errors.Join(s.refresh(ctx, account, &f), s.Store.put(ctx, f, dynamodb.PutItemInput{})); err != nil {
			s.Log.Warn("could not refresh usage figures", "error", err)
		}
	}
	view := View{
		KeyID: account.KeyID, State: f.State, Spent: f.Spending.Spent, Daily: f.Daily,
		Stale: f.Fetched != f.Tried, ReplacementsLeft: s.replacementsLeft(account),
	}
	if f.Fetched != 0 {
		view.Fetched = time.Unix(f.Fetched, 0)
	}
	return view, nil
}

func (s *Service) refresh(ctx context.Context, account *Account, f *figures) error {
	ctx, cancel := context.WithTimeout(ctx, 4*time.Second)
	defer cancel()
	key, err := s.ownKey(s.Keys.Get(ctx, account.KeyID))
	switch {
	case errors.Is(err, ErrNoKey):
		f.State = keys.Missing
		return nil
	case err != nil:
		return err
	}
	f.State = keys.StateOf(key.Enabled)
	planID, err := s.PlanID(ctx)
	if err != nil {
		return err
	}
	row, found, err := s.Keys.MonthUsage(ctx, planID, account.KeyID)
	if err != nil {
		return err
	}
	if f.Fetched = f.Tried; found {
		f.Handover = s.summarise(account, row)
	}
	return nil
}
