package config

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// Limits is the x-limits field of the published document.
type Limits struct {
	SelfServicePlan  PlanLimits          `json:"selfServicePlan"`
	AddressPerMinute int                 `json:"addressRequestsPerMinute,omitempty"`
	Routes           map[string]Throttle `json:"routes"`
}

// PlanLimits is what one key may use.
type PlanLimits struct {
	Throttle
	MonthlyQuota int `json:"monthlyQuota"`
}

func (p PlanLimits) String() string {
	return fmt.Sprintf("%s, %s", p.Throttle, DescribeQuota(p.MonthlyQuota, "MONTH"))
}

// DescribeQuota words a quota over one of API Gateway's periods, such as DAY.
func DescribeQuota(limit int, period string) string {
	if limit == 0 {
		return "no quota"
	}
	return Figure(limit) + " a " + strings.ToLower(period)
}

// PlanLimits is what a self-service key may use.
func (e *Env) PlanLimits() PlanLimits { return PlanLimits{e.PlanThrottle(), e.PlanQuota} }

// Limits is what callers are told.
func (e *Env) Limits() Limits {
	limits := Limits{SelfServicePlan: e.PlanLimits(), Routes: map[string]Throttle{}}
	if e.AddressLimitEnabled {
		limits.AddressPerMinute = e.AddressLimit
	}
	for _, route := range e.Routes {
		if route.isPublished() {
			limits.Routes[route.Name()] = route.Throttle
		}
	}
	return limits
}

// Figure writes a limit for people to read, such as 100,000 or 0.5.
func Figure[N int | float64](value N) string {
	return humanize.Commaf(math.Round(float64(value)*1e6) / 1e6)
}

func (t Throttle) String() string {
	return fmt.Sprintf("%s req/s, burst %s", Figure(t.Rate), Figure(t.Burst))
}
