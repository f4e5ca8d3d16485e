package ctl

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"prices-api/internal/ctl/tiers"
)

func (a *app) drift() *cobra.Command {
	var deep bool
	var adopt, as string
	command := a.changing(&cobra.Command{
		Use:         "drift",
		Short:       "Compare the registry and the config with the account",
		Args:        arguments(0),
		Annotations: errorsExit2,
		Long:        "Compare the registry and the config with the account.\n\nExit 0: they agree. Exit 1: they do not. Exit 2: an error.",
		Example:     "  pricesctl drift --env production\n  pricesctl drift --adopt x1y2z3 --as gold --env production",
	}, func(ctx context.Context, m *tiers.Manager, _ []string) (*tiers.Change, error) {
		return m.Adopt(ctx, adopt, as)
	})
	runAdopt := command.RunE
	runReport := a.reading(
		&cobra.Command{},
		func(ctx context.Context, m *tiers.Manager, _ []string) error { return a.reportDrift(ctx, m, deep) },
	).RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if adopt != "" {
			return runAdopt(command, args)
		}
		return runReport(command, args)
	}
	command.Flags().BoolVar(&deep, "deep", false, "ask which plan every key is on, at one call for each key")
	command.Flags().
		StringVar(&adopt, "adopt", "", "record the hand-made plan or key with this `id`, instead of reporting")
	command.Flags().StringVar(&as, "as", "", "the `name` of the adopted plan's tier, or of the adopted key's customer")
	return command
}

func (a *app) reportDrift(ctx context.Context, m *tiers.Manager, deep bool) error {
	found, err := m.Drift(ctx, deep)
	switch {
	case err != nil:
	case a.json:
		err = a.printJSON(found)
	case len(found) == 0:
		err = a.print(fmt.Sprintf("No drift in %s (%s).\n", m.Deployed.Config.Name, m.Deployed.Where()))
	default:
		var out strings.Builder
		for _, drift := range found {
			fmt.Fprintf(&out, "%s\n  %s\n", drift.Message, drift.Fix)
		}
		err = a.print(out.String())
	}
	if err != nil {
		return err
	}
	return exitCode(min(len(found), 1))
}

func (a *app) portal() *cobra.Command {
	sweep := a.changing(&cobra.Command{
		Use: "sweep", Short: "Delete the disabled keys that failed sign-ins left behind", Args: arguments(0),
		Example: "  pricesctl portal sweep --env production",
	}, func(ctx context.Context, m *tiers.Manager, _ []string) (*tiers.Change, error) { return m.Sweep(ctx) })

	days, evenWithoutUsage := 90, false
	reclaim := a.changing(&cobra.Command{
		Use: "reclaim", Short: "Delete self-service keys that have gone unused", Args: arguments(0),
		Example: "  pricesctl portal reclaim --days 60 --dry-run --env production",
	}, func(ctx context.Context, m *tiers.Manager, _ []string) (*tiers.Change, error) {
		return m.Reclaim(ctx, days, evenWithoutUsage)
	})
	reclaim.Flags().Var(wholeNumber{&days}, "days", "how long a key must have gone unused")
	reclaim.Flags().
		BoolVar(&evenWithoutUsage, "even-without-usage", false, "go ahead although AWS reports no usage for any key")
	return group("portal", "Look after self-service keys", sweep, reclaim)
}
