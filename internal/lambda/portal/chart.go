package portal

import "time"

// The chart's drawing area, in SVG units.
const (
	barPitch    = 10
	chartHeight = 100.0
)

// A chart is a bar for each day of the month, and a line at the pace that would just spend the quota.
type chart struct {
	Bars        []bar
	Width       int
	Pace        int // requests a day
	PaceY       float64
	First, Last string
}

type bar struct {
	X         int
	Y, Height float64
	Date      string
	Used      int
}

func newChart(month time.Time, daily []int, quota int) chart {
	const label, headroom, thinnest = "2 Jan", 1.15, 1.5
	last := month.AddDate(0, 1, -1)
	c := chart{
		Width: last.Day() * barPitch,
		Pace:  max(quota/last.Day(), 1),
		First: month.Format(label),
		Last:  last.Format(label),
	}
	top := c.Pace
	for _, used := range daily {
		top = max(top, used)
	}
	scale := chartHeight / headroom / float64(top)
	c.PaceY = chartHeight - float64(c.Pace)*scale
	for day, used := range daily {
		if used > 0 {
			height := max(float64(used)*scale, thinnest)
			c.Bars = append(
				c.Bars,
				bar{day*barPitch + 1, chartHeight - height, height, month.AddDate(0, 0, day).Format(label), used},
			)
		}
	}
	return c
}
