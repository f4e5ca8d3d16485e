package sandbox

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"time"

	"prices-api/internal/sandbox/faults"
)

// withControls adds what Clock and Faults offer to Go tests, for tests in any language.
func (s *Sandbox) withControls(aws http.Handler) http.Handler {
	controls := map[string]func(*http.Request) error{
		"/_sandbox/clock": s.moveClock,
		"/_sandbox/fault": s.injectFault,
		"/_sandbox/usage": s.lagUsage,
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", s.Clock.Now().UTC().Format(http.TimeFormat)) // pricesctl sets its clock by this
		control := controls[r.URL.Path]
		if control == nil || r.Method != http.MethodPost {
			aws.ServeHTTP(w, r)
		} else if err := control(r); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
}

func (s *Sandbox) moveClock(r *http.Request) error {
	by, err := time.ParseDuration(cmp.Or(r.FormValue("advance"), "0s"))
	if err != nil || by < 0 {
		return errors.New("advance must be a duration such as 90s or 744h")
	}
	if r.FormValue("stop") == "true" {
		s.Clock.Stop()
	}
	s.Clock.Advance(by)
	return nil
}

func (s *Sandbox) lagUsage(r *http.Request) error {
	lag, err := time.ParseDuration(r.FormValue("lag"))
	if err != nil || lag < 0 {
		return errors.New("lag must be a duration such as 10m, or 0s")
	}
	s.Cloud.Keys.LagUsage(lag)
	return nil
}

func (s *Sandbox) injectFault(r *http.Request) error {
	status, statusErr := strconv.Atoi(cmp.Or(r.FormValue("status"), "0"))
	times, timesErr := strconv.Atoi(cmp.Or(r.FormValue("times"), "1"))
	delay, delayErr := time.ParseDuration(cmp.Or(r.FormValue("delay"), "0s"))
	if cmp.Or(statusErr, timesErr, delayErr) != nil || (status != 0 && (status < 400 || status > 599)) {
		return errors.New("status must be from 400 to 599, times a number, and delay a duration such as 2s")
	}
	operation := r.FormValue("operation")
	fault := faults.Fault{
		Delay:     delay,
		Status:    status,
		Code:      r.FormValue("code"),
		LoseReply: r.FormValue("loseReply") == "true",
	}
	s.Faults.Set(func(call faults.Call) faults.Fault {
		if times <= 0 || (operation != "" && operation != call.Operation) {
			return faults.Fault{}
		}
		times--
		return fault
	})
	return nil
}
