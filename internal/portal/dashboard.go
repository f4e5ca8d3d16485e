package portal

import (
	"errors"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"prices-api/internal/portal/accounts"
)

// A dashboard is a signed-in visitor's page.
type dashboard struct {
	accounts.View
	Name, Key    string // Key is empty until it is asked for
	Remaining    int
	Refills, Age string
	Chart        chart
	JustReplaced bool
}

func (v *visit) home() error {
	visitor, err := sessionCookie.read(v)
	if errors.Is(err, errNoCookie) {
		credentials, err := v.remote.discord.get(v.r.Context())
		if err != nil {
			v.log.Warn("cannot tell whether sign-in is set up", "error", err) // the rest of the page is still worth showing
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
	key, err := v.accounts.Reveal(v.r.Context(), visitor.DiscordID)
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
	if err := v.accounts.Replace(v.r.Context(), visitor.DiscordID, v.r.PostFormValue("keyId")); err != nil {
		return err
	}
	return v.redirect(v.path("?new"))
}

func (v *visit) showDashboard(visitor session, key string) error {
	view, err := v.accounts.View(v.r.Context(), visitor.DiscordID)
	if err != nil {
		return err
	}
	now, month, quota := v.now(), v.accounts.Keys.MonthStart(), v.settings.Plan.MonthlyQuota
	if key != "" {
		view.State = accounts.Working // that is newer than the cached state
	}
	view.Spent = min(view.Spent, quota)
	d := &dashboard{
		View: view, Name: visitor.Name, Key: key, Remaining: quota - view.Spent, JustReplaced: v.r.URL.Query().Has("new"),
		Refills: month.AddDate(0, 1, 0).Format("2\u00a0January"), Chart: newChart(month, view.Daily, quota),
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
