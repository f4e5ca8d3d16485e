package ctl_test

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"prices-api/config/limits"
	"prices-api/internal/fixture"
)

func BenchmarkKeyListBesideTheAWSCLI(b *testing.B) {
	aws, pricesctl := fixture.Tool(b, "aws"), filepath.Join(b.TempDir(), "pricesctl")
	fixture.Must(b, exec.CommandContext(b.Context(), "go", "build", "-o", pricesctl, "prices-api/cmd/pricesctl").Run())
	o := newOperator(b)
	o.AddFreeKeys(limits.MaxKeys - 1)

	commands := [2][]string{
		{pricesctl, "key", "list", "--json", "--env", "production", "--config", o.config},
		{aws, "apigateway", "get-api-keys", "--page-size", "500", "--output", "json"},
	}
	var seconds [2][]float64
	for b.Loop() {
		for side, command := range commands {
			o.Clock.Advance(time.Minute) // each side starts with the control plane's burst unspent
			start := time.Now()
			output, err := exec.CommandContext(b.Context(), command[0], command[1:]...).Output()
			seconds[side] = append(seconds[side], time.Since(start).Seconds())
			fixture.Must(b, err)
			fixture.Equal(b, "keys listed", bytes.Count(output, []byte(`"id":`)), limits.MaxKeys)
		}
	}
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	b.ReportMetric(median(seconds[0]), "pricesctl-s")
	b.ReportMetric(median(seconds[1]), "aws-s")
	b.ReportMetric(median(seconds[1])/median(seconds[0]), "ratio")
}
