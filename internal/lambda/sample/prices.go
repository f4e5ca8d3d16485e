package sample

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

//go:embed snapshot.json
var snapshotJSON []byte

var snapshot = sync.OnceValue(func() (assets []asset) {
	if err := json.Unmarshal(snapshotJSON, &assets); err != nil {
		panic(err)
	}
	return assets
})

type asset struct {
	Symbol  string   `json:"symbol"`
	Name    string   `json:"name"`
	Type    string   `json:"type"`
	Markets []source `json:"markets"`
	Oracles []source `json:"oracles"`
	Candles []candle `json:"candles"` // one a day, the same days for every asset
}

type source struct {
	Name   string  `json:"name"`
	Price  float64 `json:"price_usd"`
	Volume float64 `json:"volume_usd,omitempty"`
}

type candle struct {
	Date   string  `json:"date"`
	Open   float64 `json:"open"`
	High   float64 `json:"high"`
	Low    float64 `json:"low"`
	Close  float64 `json:"close"`
	Volume float64 `json:"volume_usd"`
}

type quote struct {
	Symbol string `json:"symbol"`
	Type   string `json:"type"`
	source
}

// quote weighs each large enough market by its volume.
func (a asset) quote(minVolume float64) quote {
	q := quote{a.Symbol, a.Type, source{Name: a.Name}}
	for _, market := range a.Markets {
		if market.Volume >= minVolume {
			q.Volume += market.Volume
			q.Price += (market.Price - q.Price) * market.Volume / q.Volume
		}
	}
	return q
}

func (r *request) asset(symbol string) asset {
	i := slices.IndexFunc(snapshot(), func(a asset) bool { return strings.EqualFold(a.Symbol, symbol) })
	if i < 0 {
		r.fail(http.StatusNotFound, "unknown_asset", "No such asset. /v1/assets lists them.")
	}
	return snapshot()[max(i, 0)]
}

func (r *request) listAssets() reply {
	kind := r.choice("type", "", "crypto", "stablecoin")
	search := strings.ToLower(r.event.QueryStringParameters["search"])
	quotes := []quote{}
	for _, a := range snapshot() {
		if (kind == "" || a.Type == kind) && strings.Contains(strings.ToLower(a.Symbol+" "+a.Name), search) {
			quotes = append(quotes, a.quote(0))
		}
	}
	slices.SortFunc(quotes, map[string]func(a, b quote) int{
		"symbol": func(a, b quote) int { return cmp.Compare(a.Symbol, b.Symbol) },
		"price":  func(a, b quote) int { return cmp.Compare(a.Price, b.Price) },
		"volume": func(a, b quote) int { return cmp.Compare(a.Volume, b.Volume) },
	}[r.choice("sort", "symbol", "price", "volume")])
	if r.choice("order", "asc", "desc") == "desc" {
		slices.Reverse(quotes)
	}
	first := number(r, "cursor", 0, 0, len(quotes))
	if next := first + number(r, "limit", 50, 1, 100); next < len(quotes) {
		return reply{Data: quotes[first:next], NextCursor: strconv.Itoa(next)}
	}
	return reply{Data: quotes[first:]}
}

func (r *request) price(a asset) reply {
	q := a.quote(number(r, "min_volume_usd", 0.0, 0, 1e15))
	if q.Volume == 0 {
		r.fail(http.StatusNotFound, "no_market", "No market trades that much.")
	}
	return reply{Data: q}
}

func (r *request) batch() reply {
	var body struct {
		Assets []string `json:"assets"`
	}
	if json.Unmarshal([]byte(r.event.Body), &body) != nil || len(body.Assets) == 0 || len(body.Assets) > 100 {
		r.invalid("The body", `JSON such as {"assets": ["BTC"]}, with at most 100 assets`)
		return reply{}
	}
	var quotes []quote
	for _, symbol := range body.Assets {
		quotes = append(quotes, r.asset(symbol).quote(0))
	}
	return reply{Data: quotes}
}

func (r *request) date(name, fallback string) time.Time {
	date, err := time.Parse(time.DateOnly, cmp.Or(r.event.QueryStringParameters[name], fallback))
	if err != nil {
		r.invalid(name, "a date such as 2026-01-07")
	}
	return date
}

func (r *request) candles(a asset) reply {
	days := map[string]int{"1d": 1, "7d": 7, "30d": 30, "1w": 7}
	end := r.date("end", a.Candles[len(a.Candles)-1].Date)
	start := r.date("start", end.AddDate(0, 0, 1-days[r.choice("timeframe", "30d", "7d", "1d")]).Format(time.DateOnly))
	var daily []candle
	for i, c := range a.Candles {
		if base := r.event.QueryStringParameters["base_currency"]; base != "" && !strings.EqualFold(base, "USD") {
			unit := r.asset(base).Candles[i].Close
			c.Open, c.High, c.Low, c.Close = c.Open/unit, c.High/unit, c.Low/unit, c.Close/unit
		}
		if c.Date >= start.Format(time.DateOnly) && c.Date <= end.Format(time.DateOnly) {
			daily = append(daily, c)
		}
	}
	candles := []candle{}
	for group := range slices.Chunk(daily, days[r.choice("granularity", "1d", "1w")]) {
		whole := group[0]
		for _, c := range group[1:] {
			whole.High = max(whole.High, c.High)
			whole.Low = min(whole.Low, c.Low)
			whole.Close = c.Close
			whole.Volume += c.Volume
		}
		candles = append(candles, whole)
	}
	return reply{Data: candles}
}

func backfillStatus() reply {
	candles := snapshot()[0].Candles
	return reply{Data: struct {
		Assets int    `json:"assets"`
		From   string `json:"from"`
		To     string `json:"to"`
	}{len(snapshot()), candles[0].Date, candles[len(candles)-1].Date}}
}
