package ctl

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"prices-api/config/limits"
	"prices-api/internal/ctl/tiers"
	"prices-api/internal/keys"
)

func state(key *tiers.KeyInfo) string {
	if key.Enabled && key.Replaces != "" {
		return "replacing " + key.Replaces
	}
	return string(keys.StateOf(key.Enabled))
}

func (a *app) keyList() *cobra.Command {
	var tier, customer string
	command := a.withJSON(a.reading(&cobra.Command{
		Use:     "list",
		Short:   "List keys, without their values",
		Args:    arguments(0),
		Example: "  pricesctl key list --tier gold --env production",
	}, func(ctx context.Context, m *tiers.Manager, _ []string) error {
		keys, err := m.List(ctx)
		if err != nil {
			return err
		}
		keys = slices.DeleteFunc(keys, func(k *tiers.KeyInfo) bool {
			otherTier := tier != "" && tier != k.Tier
			otherCustomer := customer != "" && customer != k.Customer
			return otherTier || otherCustomer
		})
		if a.json {
			return a.printJSON(keys)
		}
		rows := [][]string{{"ID", "NAME", "CUSTOMER", "TIER", "CREATED", "STATE"}}
		for _, k := range keys {
			rows = append(rows, []string{k.ID, k.Name, k.Customer, k.Tier, k.Created.Format(time.DateOnly), state(k)})
		}
		return a.printTable(rows)
	}))
	command.Flags().StringVar(&tier, "tier", "", "only this tier's keys; free is the self-service plan")
	command.Flags().StringVar(&customer, "customer", "", "only this customer's keys")
	return command
}

func (a *app) keyShow() *cobra.Command {
	return a.withJSON(a.reading(&cobra.Command{
		Use:     "show KEY",
		Short:   "Show a key's plan and usage, without its value",
		Args:    arguments(1),
		Example: "  pricesctl key show acme --env production",
	}, func(ctx context.Context, m *tiers.Manager, args []string) error {
		key, err := m.Find(ctx, args[0])
		if err != nil {
			return err
		}
		k, err := m.Show(ctx, key)
		if err != nil {
			return err
		}
		a.say(tiers.UsageLagNote)
		if a.json {
			return a.printJSON(k)
		}
		return a.printTable([][]string{
			{
				"id",
				k.ID,
			},
			{"name", k.Name},
			{"customer", k.Customer},
			{"tier", k.Tier},
			{"state", state(k.KeyInfo)},
			{"created", k.Created.Format(time.DateOnly)},
			{
				"plan",
				cmp.Or(k.Plan, "none"),
			},
			{"limits", k.Limits},
			{"used", optional(k.Used, "no figures")},
			{"remaining", optional(k.Remaining, "no figures")},
		})
	}))
}

func optional(figure *int, absent string) string {
	if figure == nil {
		return absent
	}
	return strconv.Itoa(*figure)
}

func (a *app) keyReveal() *cobra.Command {
	return a.withJSON(a.reading(&cobra.Command{
		Use:     "reveal KEY",
		Short:   "Print a key's value",
		Args:    arguments(1),
		Example: "  pricesctl key reveal a1b2c3d4e5 --env production",
	}, func(ctx context.Context, m *tiers.Manager, args []string) error {
		key, err := m.Find(ctx, args[0])
		if err != nil {
			return err
		}
		_, value, err := m.Deployed.Keys.Reveal(ctx, key.ID)
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(tiers.Outcome{KeyInfo: key, Value: value})
		}
		return a.print(value + "\n")
	}))
}

func (a *app) usage() *cobra.Command {
	var asCSV, near, dormant bool
	command := a.withJSON(a.reading(&cobra.Command{
		Use:     "usage",
		Short:   "Show each key's use this month, and the headroom under the key cap",
		Args:    arguments(0),
		Example: "  pricesctl usage --near-quota --env production\n  pricesctl usage --csv --env production > usage.csv",
	}, func(ctx context.Context, m *tiers.Manager, _ []string) error {
		report, err := m.Usage(ctx)
		if err != nil {
			return err
		}
		report.Keys = slices.DeleteFunc(
			report.Keys,
			func(k tiers.KeyUsage) bool { return (near && !k.NearQuota) || (dormant && !k.Dormant) },
		)
		a.say(tiers.UsageLagNote + " A key with no figures is unused, or has not been counted yet.")
		rows := [][]string{{"id", "name", "customer", "tier", "used", "remaining", "near_quota", "dormant"}}
		for _, k := range report.Keys {
			rows = append(
				rows,
				[]string{
					k.ID,
					k.Name,
					k.Customer,
					k.Tier,
					optional(k.Used, ""),
					optional(k.Remaining, ""),
					strconv.FormatBool(k.NearQuota),
					strconv.FormatBool(k.Dormant),
				},
			)
		}
		switch {
		case a.json:
			return a.printJSON(report)
		case asCSV:
			return a.printCSV(rows)
		}
		rows[0] = strings.Fields(strings.ToUpper(strings.Join(rows[0], " ")))
		return a.printTable(append(rows, nil, []string{
			"The account holds " + limits.Figure(
				report.AccountKeys,
			) + " of " + limits.Figure(
				limits.MaxKeys,
			) + " keys, which leaves headroom for " + limits.Figure(
				report.Headroom,
			) + ".",
		}))
	}))
	command.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	command.Flags().BoolVar(&near, "near-quota", false, "only keys with a tenth or less of their quota left")
	command.Flags().BoolVar(&dormant, "dormant", false, "only keys unused for "+strconv.Itoa(tiers.DormantDays)+" days")
	command.MarkFlagsMutuallyExclusive("json", "csv")
	return command
}
