package keyservice

import (
	"cmp"
	"maps"
	"net/http"
	"strconv"
	"time"
)

type usageReport struct {
	UsagePlanID string              `json:"usagePlanId"`
	StartDate   string              `json:"startDate"`
	EndDate     string              `json:"endDate"`
	Position    string              `json:"position,omitempty"`
	Values      map[string][][2]int `json:"values"` // by key id: each day's used and remaining
}

func (m *meter) number() int { return m.serial }

func (s *Service) delayReport(m *meter, now time.Time) {
	if s.usageLag > 0 {
		m.recent = append(s.stillUnreported(m), now)
	}
}

func (s *Service) stillUnreported(m *meter) []time.Time {
	recent := m.recent
	for len(recent) > 0 && s.now().Sub(recent[0]) >= s.usageLag {
		recent = recent[1:]
	}
	return recent
}

// reported is a meter as GetUsage shows it.
func (s *Service) reported(m *meter) *meter {
	if len(m.recent) == 0 {
		return m
	}
	shown := *m
	shown.used = maps.Clone(m.used)
	for _, made := range s.stillUnreported(m) {
		shown.used[dayOf(made)]--
	}
	return &shown
}

func (m *meter) hasRow(first, last day) bool {
	for d := first; d <= last; d++ {
		if _, changed := m.granted[d]; changed || m.used[d] > 0 {
			return true
		}
	}
	return false
}

func (m *meter) row(quota *Quota, first, last day) (row [][2]int) {
	for d := first; d <= last; d++ {
		remaining := 0
		if quota != nil {
			remaining = max(m.remaining(quota, d), 0)
		}
		row = append(row, [2]int{m.used[d], remaining})
	}
	return row
}

func (s *Service) getUsage(r *http.Request) (any, error) {
	const maxDays = 90
	plan, err := s.plan(r)
	if err != nil {
		return nil, err
	}
	query := r.URL.Query()
	start, startErr := time.Parse(time.DateOnly, query.Get("startDate"))
	end, endErr := time.Parse(time.DateOnly, query.Get("endDate"))
	first, last, keyID := dayOf(start), dayOf(end), query.Get("keyId")
	if startErr != nil || endErr != nil || last < first || last-first >= maxDays {
		return nil, badRequest("Give startDate and endDate as YYYY-MM-DD, covering at most %d days", maxDays)
	}
	hasRow := func(m *meter) bool {
		return !s.hideUsage && (keyID == "" || keyID == m.keyID) && s.reported(m).hasRow(first, last)
	}
	meters, err := page(r, plan.meters, hasRow, s.reported)
	report := usageReport{plan.ID, query.Get("startDate"), query.Get("endDate"), meters.Position, map[string][][2]int{}}
	for _, m := range meters.Items {
		report.Values[m.keyID] = m.row(plan.Quota, first, last)
	}
	return report, err
}

func (s *Service) updateUsage(r *http.Request) (any, error) {
	plan, key, err := s.membership(r)
	patches, decodeErr := decodePatches(r)
	if err := cmp.Or(err, decodeErr); err != nil {
		return nil, err
	}
	m, today, date := s.meter(plan, key.ID), dayOf(s.now()), s.now().UTC().Format(time.DateOnly)
	for _, p := range patches {
		remaining, err := strconv.Atoi(p.Value)
		if p.Op != "replace" || p.Path != "/remaining" || err != nil || remaining < 0 || plan.Quota == nil {
			return nil, p.refuse()
		}
		m.granted[today] += remaining - m.remaining(plan.Quota, today)
	}
	return usageReport{plan.ID, date, date, "", map[string][][2]int{key.ID: m.row(plan.Quota, today, today)}}, nil
}
