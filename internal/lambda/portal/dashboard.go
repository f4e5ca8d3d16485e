package portal

import (
	"errors"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"prices-api/internal/customers/ledger"
	"prices-api/internal/keys"
)

// A dashboard is a signed-in visitor's page.
type dashboard struct {
	view
	Name, Key    string // Key is empty until it is asked for
	Remaining    int
	Refills, Age string
	Chart        chart
	JustReplaced bool
}

func (v *visit) home() error {
	visitor, err := sessionCookie.read(v)
	if errors.Is(err, errNoCookie) {
		credentials, err := v.portal.remote.discord.get(v.r.Context())
		if err != nil {
			v.portal.log.Warn(
				"cannot tell whether sign-in is set up",
				"error",
				err,
			) // the rest of the page is still worth showing
		}
		v.render(http.StatusOK, page{NotSetUp: err == nil && !credentials.isSet()})
		return nil
	} else if err != nil {
		return err
	}
	return v.showDashboard(visitor, "")
}

func (v *visit) reveal() error {
	visitor, err := sessionCookie.read(v)
	if err != nil {
		return err
	}
	key, err := v.portal.accounts.Reveal(v.r.Context(), "discord-"+visitor.DiscordID, "")
	if err != nil {
		return err
	}
	return v.showDashboard(visitor, key)
}

func (v *visit) replace() error {
	visitor, err := sessionCookie.read(v)
	if err != nil {
		return err
	}
	if _, err := v.portal.accounts.Replace(
		v.r.Context(),
		"discord-"+visitor.DiscordID,
		v.r.PostFormValue("keyId"),
		"",
	); err != nil {
		return err
	}
	return v.redirect(v.path("?new"))
}

func (v *visit) showDashboard(visitor session, key string) error {
	view, err := v.portal.view(v.r.Context(), visitor.DiscordID)
	if err != nil {
		return err
	}
	now, month, quota := v.portal.now(), ledger.MonthStart(v.portal.now()), v.portal.settings.Plan.MonthlyQuota
	if key != "" {
		view.State = keys.Working // that is newer than the cached state
	}
	view.Spent = min(view.Spent, quota)
	d := &dashboard{
		view:         view,
		Name:         visitor.Name,
		Key:          key,
		Remaining:    quota - view.Spent,
		JustReplaced: v.r.URL.Query().Has("new"),
		Refills:      month.AddDate(0, 1, 0).Format("2\u00a0January"),
		Chart:        newChart(month, view.Daily, quota),
	}
	if !view.Fetched.IsZero() {
		d.Age = "just now"
		if now.Sub(view.Fetched) > 5*time.Second {
			d.Age = humanize.RelTime(view.Fetched, now, "ago", "")
		}
	}
	v.render(http.StatusOK, page{Dashboard: d})
	return nil
}
