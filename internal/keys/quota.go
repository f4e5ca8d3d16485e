package keys

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigateway"

	"prices-api/config/limits"
)

// Usage is one key's row of figures. They lag by minutes or more, and a key may have no row at all.
type Usage struct {
	Daily     []int // requests on each day, ending today
	Remaining int
}

// Used sums the last so many days.
func (u Usage) Used(days int) (sum int) {
	for _, used := range u.Daily[max(len(u.Daily)-days, 0):] {
		sum += used
	}
	return sum
}

// Today is the date in UTC. AWS does not document the zone of its quotas, and we assume that one.
func (c *Client) Today() time.Time { return c.now().UTC().Truncate(24 * time.Hour) }

// MonthStart is when the quota last refilled.
func (c *Client) MonthStart() time.Time {
	today := c.Today()
	return today.AddDate(0, 0, 1-today.Day())
}

// Usage returns the rows of the last so many days, by key id, for one key or for every key on a plan.
func (c *Client) Usage(ctx context.Context, planID, keyID string, days int) (map[string]Usage, error) {
	input := &apigateway.GetUsageInput{
		UsagePlanId: &planID,
		Limit:       aws.Int32(pageSize),
		StartDate: aws.String(
			c.Today().AddDate(0, 0, 1-days).Format(time.DateOnly),
		),
		EndDate: aws.String(c.Today().Format(time.DateOnly)),
	}
	if keyID != "" {
		input.KeyId = &keyID
	}
	rows := map[string]Usage{}
	for pages := apigateway.NewGetUsagePaginator(c.api, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for id, pairs := range page.Items {
			var row Usage
			for _, pair := range pairs {
				if len(pair) == 2 {
					row.Daily, row.Remaining = append(row.Daily, int(pair[0])), int(pair[1])
				}
			}
			if row.Daily != nil {
				rows[id] = row
			}
		}
		c.Progress("usage rows", len(page.Items))
	}
	return rows, nil
}

// MonthUsage returns one key's row for this month, if it has one.
func (c *Client) MonthUsage(ctx context.Context, planID, keyID string) (row Usage, found bool, err error) {
	rows, err := c.Usage(ctx, planID, keyID, c.Today().Day())
	row, found = rows[keyID]
	return row, found, err
}

// Spending labels an amount with this month.
func (c *Client) Spending(spent int) limits.Spending {
	return limits.Spending{Month: c.Today().Format("2006-01"), Spent: spent}
}

// IsThisMonth reports whether spending still counts against the quota.
func (c *Client) IsThisMonth(s limits.Spending) bool { return s.Month == c.Spending(0).Month }

// SpentThisMonth is 0 for another month's spending, since the quota has refilled.
func (c *Client) SpentThisMonth(s limits.Spending) int {
	if !c.IsThisMonth(s) {
		return 0
	}
	return s.Spent
}

// Spent is what a key's successor inherits, given the key's row for this month. Whether the row
// reflects what the key itself inherited is not documented, so it takes the larger reading.
func (c *Client) Spent(row Usage, quota int, inherited limits.Spending) limits.Spending {
	return c.Spending(max(quota-row.Remaining, c.SpentThisMonth(inherited)+row.Used(len(row.Daily))))
}

// assumedLag is how long we take it that use can go unreported.
const assumedLag = time.Hour

// SpentAtMost stands in for Spent when there is no row, which can mean an unused key or a busy one whose
// figures lag. It assumes the worst: that the key ran flat out for as long as it could have gone unseen.
func (c *Client) SpentAtMost(created time.Time, limits limits.Plan, known limits.Spending) limits.Spending {
	unseen := max(min(c.now().Sub(created), c.now().Sub(c.MonthStart()), assumedLag), 0)
	return c.Spending(c.SpentThisMonth(known) + limits.Burst + int(limits.Rate*unseen.Seconds()))
}
