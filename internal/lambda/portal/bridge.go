package portal

import (
	"context"
	"time"

	"prices-api/internal/keys"
)

// A view is what the dashboard shows.
type view struct {
	KeyID            string
	State            keys.State
	Spent            int
	Daily            []int
	Fetched          time.Time
	Stale            bool
	ReplacementsLeft int
}

func (p *Portal) view(ctx context.Context, discordID string) (view, error) {
	account, err := p.accounts.Account(ctx, "discord-"+discordID)
	free := account.Free
	return view{
		free.ID,
		free.State,
		free.Usage.Used,
		free.Usage.Daily,
		free.Usage.Read,
		free.Stale,
		account.ReplacementsLeft,
	}, err
}
