package config

import (
	"prices-api/config/limits"
)

// PlanLimits is what a self-service key may use.
func (e *Env) PlanLimits() limits.Plan {
	return limits.Plan{Throttle: e.PlanThrottle(), MonthlyQuota: e.Settings.PlanQuota}
}

// Limits is what callers are told.
func (e *Env) Limits() limits.Published {
	published := limits.Published{SelfServicePlan: e.PlanLimits(), Routes: map[string]limits.Throttle{}}
	if e.Settings.AddressLimitEnabled {
		published.AddressPerMinute = e.Settings.AddressLimit
	}
	for _, served := range e.published() {
		published.Routes[served.Route.Verb+" "+served.Path] = served.Route.Throttle
	}
	return published
}
