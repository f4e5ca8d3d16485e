package portal

import (
	"errors"
	"fmt"
	"net/http"

	"prices-api/internal/customers"
)

// A problem is something that a visitor is told in place of the page they wanted.
type problem struct {
	status      int
	Title, Text string
}

func (p problem) Error() string { return p.Title }

var (
	errNoSuchPage = problem{http.StatusNotFound, "No such page", "Check the address."}
	errCrossSite  = problem{http.StatusForbidden, "That request came from another site", "Nothing was changed."}
	errNotSetUp   = problem{
		http.StatusConflict,
		"Sign-in is not set up yet",
		"The operator of this API has not connected it to Discord.",
	}
	errSignInExpired   = problem{http.StatusBadRequest, "That sign-in has expired", "Go back and sign in again."}
	errSignInCancelled = problem{http.StatusBadRequest, "Sign-in was cancelled", "Nothing was shared with us."}
	errNotAMember      = problem{
		http.StatusForbidden,
		"You are not a member of our Discord server",
		"Join it, then sign in again.",
	}
	errNotScreened = problem{
		http.StatusForbidden,
		"One step is left on our Discord server",
		"Accept its rules, then sign in again.",
	}
	errDiscord = problem{
		http.StatusServiceUnavailable,
		"Discord did not answer",
		"Please try again in a moment.",
	}
	errOurSide = problem{
		http.StatusServiceUnavailable,
		"That did not finish",
		"Something failed on our side. Please try again in a moment.",
	}

	accountProblems = map[error]problem{
		errNoCookie: {http.StatusUnauthorized, "You are signed out", "Go back and sign in."},
		customers.ErrBusy: {
			http.StatusConflict,
			"Your key is being changed",
			"Please try again in a moment.",
		},
		customers.ErrAtCap: {
			http.StatusConflict,
			"We cannot issue more keys right now",
			"Every key that we can hold is taken, and the operator has been alerted. Existing keys still work.",
		},
		customers.ErrSuspended: {
			http.StatusForbidden,
			"Your key is suspended",
			"Only the operator of this API can lift that.",
		},
		customers.ErrNoKey: {
			http.StatusConflict,
			"You have no key at the moment",
			"Within a minute, the portal will offer you a new one.",
		},
		customers.ErrTooManyReplacements: {
			http.StatusTooManyRequests,
			"No replacements are left this month",
			"If your key has leaked, ask the operator of this API to revoke it.",
		},
	}
)

func tooYoung(days int) problem {
	return problem{
		http.StatusForbidden,
		"Your Discord account is too new",
		fmt.Sprintf("It must be at least %d days old.", days),
	}
}

func (v *visit) showProblem(err error) {
	shown, known := errors.AsType[problem](err)
	for cause, p := range accountProblems {
		if errors.Is(err, cause) {
			shown, known = p, true
		}
	}
	if !known {
		shown = errOurSide
	}
	if shown.status >= http.StatusInternalServerError {
		v.portal.log.Error("a portal request failed", "page", v.r.Pattern, "error", err)
	}
	v.render(shown.status, page{Problem: &shown})
}
