package portal

import (
	"strings"
	"testing"
	"time"

	"prices-api/internal/fixture"
)

func TestADescriptionsOpening(t *testing.T) {
	long := strings.Repeat("word ", 100)
	for name, c := range map[string]struct{ description, lead, more string }{
		"none":              {"", "", ""},
		"one line":          {"Prices.", "Prices.", ""},
		"paragraphs":        {"One\nline.\r\n\r\nTwo.\n\nThree.", "One\nline.", "Two.\n\nThree."},
		"a heading first":   {"# Intro\n\nPrices.", "Prices.", "# Intro\n\nPrices."},
		"a long paragraph":  {"Prices. " + long, "Prices.", "Prices. " + long},
		"one long sentence": {long, "", long},
	} {
		t.Run(name, func(t *testing.T) {
			lead, more := splitDescription(c.description)
			fixture.Equal(t, "parts", []string{lead, more}, []string{c.lead, c.more})
		})
	}
}

func TestTheChartsScaleFitsTheBusiestDay(t *testing.T) {
	february := time.Date(2028, time.February, 3, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		daily   []int
		top     int
		heights []float64
		hasLine bool
	}{
		"far below the quota": {[]int{5, 20, 50}, 60, []float64{8.3, 33.3, 83.3}, false},
		"one request":         {[]int{0, 0, 1}, 2, []float64{0, 0, 50}, false},
		"a sliver stays seen": {[]int{1, 0, 9000}, 10_000, []float64{1.5, 0, 90}, true},
	} {
		t.Run(name, func(t *testing.T) {
			got := newChart(february, c.daily, 100_000)
			fixture.Equal(t, "top, and days", []int{got.Top, len(got.Days)}, []int{c.top, 29})
			fixture.Equal(t, "has a line", got.PaceHeight > 0, c.hasLine)
			for i, want := range c.heights {
				fixture.Equal(t, got.Days[i].Date, got.Days[i].Height, want)
			}
		})
	}
}
