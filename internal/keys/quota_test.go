package keys_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/internal/fixture"
	"prices-api/internal/keys"
)

func TestWhatASuccessorInherits(t *testing.T) {
	now := time.Date(2027, time.March, 1, 0, 30, 0, 0, time.FixedZone("ahead of UTC", 3600))
	client := keys.NewClient(aws.Config{}, names.For("production"), keys.Brief, func() time.Time { return now })
	thisMonth, lastMonth := limits.Spending{Month: "2027-02", Spent: 30}, limits.Spending{Month: "2027-01", Spent: 30}
	for name, c := range map[string]struct {
		row       keys.Usage
		inherited limits.Spending
		want      int
	}{
		"its own use":                      {keys.Usage{Daily: []int{4, 6}, Remaining: 90}, limits.Spending{}, 10},
		"a row that shows the inheritance": {keys.Usage{Daily: []int{10}, Remaining: 60}, thisMonth, 40},
		"a row that does not":              {keys.Usage{Daily: []int{10}, Remaining: 90}, thisMonth, 40},
		"last month's inheritance":         {keys.Usage{Daily: []int{10}, Remaining: 90}, lastMonth, 10},
	} {
		t.Run(name, func(t *testing.T) {
			fixture.Equal(
				t,
				"spent",
				client.Spent(c.row, 100, c.inherited),
				limits.Spending{Month: "2027-02", Spent: c.want},
			)
		})
	}
}

func TestUsedSumsTheLastDays(t *testing.T) {
	row := keys.Usage{Daily: []int{1, 2, 4}}
	fixture.Equal(t, "sums", []int{row.Used(0), row.Used(2), row.Used(9)}, []int{0, 6, 7})
}
