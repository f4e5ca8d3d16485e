package portal

import (
	"errors"
	"fmt"
	"net/http"

	"prices-api/internal/lambda/portal/signin"
)

// signInCauses has no 5xx for what anyone can bring about with a link, or a stranger could raise the alarm.
func signInCauses(label string, minAgeDays int) []cause {
	notSetUpRight := problem{
		Status:      http.StatusConflict,
		Title:       "Sign-in is not set up correctly",
		Text:        "This portal's settings for " + label + " are wrong. Only the operator of this API can fix that.",
		AskOperator: true,
	}
	refusedByProvider := notSetUpRight
	refusedByProvider.Status = http.StatusServiceUnavailable
	return []cause{
		{signin.ErrMalformedSecret, notSetUpRight},
		{signin.ErrReportedSetup, notSetUpRight},
		{signin.ErrMisconfigured, refusedByProvider},
		{errNoCredentials, problem{
			Status:      http.StatusConflict,
			Title:       "Sign-in is not set up yet",
			Text:        "The operator of this API has not connected it to " + label + ".",
			AskOperator: true,
		}},
		{signin.ErrCancelled, problem{
			Status: http.StatusBadRequest,
			Title:  "Sign-in was cancelled",
			Text:   "Access was declined at " + label + ", and nothing was shared with us.",
		}},
		{signin.ErrExpired, problem{
			Status: http.StatusBadRequest,
			Title:  "That sign-in has expired",
			Text:   "Each one works once, for ten minutes, in the browser that began it.",
		}},
		{signin.ErrReportedFault, problem{
			Status: http.StatusFailedDependency,
			Title:  "Something failed at " + label,
			Text:   "It reported a fault on its side. Please try again in a moment.",
		}},
		{signin.ErrUnavailable, problem{
			Status: http.StatusServiceUnavailable,
			Title:  "We could not reach " + label,
			Text:   "It did not answer as it should. Please try again in a moment.",
		}},
		{signin.ErrUnverified, problem{
			Status:      http.StatusServiceUnavailable,
			Title:       "We could not verify that sign-in",
			Text:        "The answer from " + label + " did not pass our checks.",
			AskOperator: true,
		}},
		{signin.ErrTooYoung, problem{
			Status: http.StatusForbidden,
			Title:  "Your " + label + " account is too new",
			Text:   fmt.Sprintf("It must be at least %s old.", days(minAgeDays)),
		}},
		{signin.ErrNotAMember, problem{
			Status:     http.StatusForbidden,
			Title:      "You are not a member of our Discord server",
			Text:       "Join it, then sign in again.",
			JoinServer: true,
		}},
		{signin.ErrNotScreened, problem{
			Status:     http.StatusForbidden,
			Title:      "One step is left on our Discord server",
			Text:       "Accept its rules, then sign in again.",
			JoinServer: true,
		}},
	}
}

func days(count int) string {
	if count == 1 {
		return "1 day"
	}
	return fmt.Sprintf("%d days", count)
}

// explainSignIn logs the cause, since only the operator can act on most of them.
func (v *visit) explainSignIn(provider *provider, err error) problem {
	if explained, ok := errors.AsType[problem](err); ok {
		return explained
	}
	shown := problemOf(err, signInCauses(provider.client.Label, v.portal.settings.MinAccountAgeDays))
	shown.SignInAt = provider.loginPage()
	log := v.portal.log.Error
	if shown.Status == http.StatusBadRequest || shown.Status == http.StatusForbidden {
		log = v.portal.log.Info // the visitor's own doing
	}
	log("a sign-in failed", "provider", provider.client.Provider, "error", err)
	return shown
}
