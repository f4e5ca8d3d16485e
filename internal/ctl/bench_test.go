package ctl_test

import (
	"bytes"
	"fmt"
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

// BenchmarkAtTheKeyCap reports the time spent computing, and apart from it the time that the control plane's
// rate would make a command wait.
func BenchmarkAtTheKeyCap(b *testing.B) {
	o := withAcme(b)
	for i, key := range o.AddFreeKeys(limits.MaxKeys - 200) {
		const account = `{"id": {"S": "account#%d"}, "format": {"N": "1"}, "version": {"N": "1"},
			"keyId": {"S": "%s"}, "active": {"BOOL": true}}`
		o.putItem(fmt.Sprintf(account, i, key.ID))
		o.Cloud.Keys.AddUsage(o.FreePlanID(), key.ID, o.Clock.Now(), 1, 99_999)
	}
	measure := func(name string, work func()) {
		b.Run(name, func(b *testing.B) {
			calls, waited, controlPlane := o.Record(), time.Duration(0), 0
			for b.Loop() {
				o.Clock.Skip(time.Minute) // the control plane's burst refills
				start := o.Clock.Now()
				work()
				waited += o.Clock.Now().Sub(start)
			}
			for _, call := range calls() {
				if call.Service == "apigateway" {
					controlPlane++
				}
			}
			b.ReportMetric(float64(controlPlane)/float64(b.N), "control-plane-calls/op")
			b.ReportMetric(waited.Seconds()/float64(b.N), "paced-s/op")
		})
	}
	measure("upkeep, every key used", func() {
		for _, key := range o.Cloud.Keys.Keys()[2:] {
			o.Cloud.Keys.AddUsage(o.FreePlanID(), key.ID, o.Clock.Now(), 1, o.left(key.ID)-1)
		}
		o.Later(0)
	})
	measure("upkeep, none used", func() { o.Later(0) })
	for _, line := range []string{
		"key suspend --yes --customer discord-7",
		"key replace --yes acme",
		"key show acme",
		"key list",
		"usage --csv",
		"drift",
	} {
		measure(line, func() { o.must(line) })
	}
}
