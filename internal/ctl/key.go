package ctl

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"prices-api/internal/ctl/tiers"
)

func (a *app) key() *cobra.Command {
	command := group("key", "Manage keys",
		a.keyIssue(), a.keyList(), a.keyShow(), a.keyReveal(), a.keyRotate(),
		a.keySuspension("suspend", "Stop a key, or all of a customer's, from working", true),
		a.keySuspension("resume", "Let a suspended key, or all of a customer's, work again", false),
		a.keyMove(), a.keyRevoke())
	command.Long = "Manage keys. KEY is a key's id, or a name or customer that matches only one."
	return command
}

func (a *app) keyIssue() *cobra.Command {
	var customer string
	var another bool
	command := a.changing(&cobra.Command{
		Use: "issue TIER", Short: "Issue a key on a manual tier", Args: arguments(1),
		Example: "  pricesctl key issue gold --customer acme --env production",
	}, func(ctx context.Context, m *tiers.Manager, args []string) (*tiers.Change, error) {
		return m.Issue(ctx, args[0], cmp.Or(customer, args[0]), another)
	})
	command.Flags().StringVar(&customer, "customer", "", "who the key is for (default: the tier's name)")
	command.Flags().BoolVar(&another, "another", false, "issue it even if the customer has a key on this tier")
	return command
}

func (a *app) keyRotate() *cobra.Command {
	var finish bool
	var remaining int
	command := &cobra.Command{
		Use:     "rotate KEY",
		Short:   "Issue a successor with the key's remaining quota; both work until --finish",
		Args:    arguments(1),
		Example: "  pricesctl key rotate a1b2c3d4e5 --env production\n  pricesctl key rotate a1b2c3d4e5 --finish --env production",
	}
	a.changing(command, func(ctx context.Context, m *tiers.Manager, args []string) (*tiers.Change, error) {
		key, err := m.FindToSucceed(ctx, args[0])
		if err != nil {
			return nil, err
		}
		switch {
		case finish:
			return m.FinishRotation(ctx, key)
		case command.Flags().Changed("remaining"):
			return m.Rotate(ctx, key, &remaining)
		}
		return m.Rotate(ctx, key, nil)
	})
	command.Flags().BoolVar(&finish, "finish", false, "delete the older key; KEY may be either one")
	command.Flags().Var(wholeNumber{&remaining}, "remaining", "the quota left this month, when AWS has no figure")
	command.MarkFlagsMutuallyExclusive("finish", "remaining")
	return command
}

func (a *app) keySuspension(verb, short string, suspended bool) *cobra.Command {
	var customer string
	command := a.changing(&cobra.Command{
		Use:   verb + " KEY | --customer NAME",
		Short: short,
		Args:  cobra.MaximumNArgs(1),
		Example: fmt.Sprintf(
			"  pricesctl key %s --customer acme --env production\n  pricesctl key %[1]s a1b2c3d4e5 --env production",
			verb,
		),
	}, func(ctx context.Context, m *tiers.Manager, args []string) (_ *tiers.Change, err error) {
		targets := make([]*tiers.KeyInfo, 1)
		switch {
		case (customer == "") == (len(args) == 0):
			err = errors.New("name either one key or one --customer")
		case customer != "":
			targets, err = m.FindCustomer(ctx, customer)
		default:
			targets[0], err = m.Find(ctx, args[0])
		}
		if err != nil {
			return nil, err
		}
		return m.SetSuspended(targets, suspended), nil
	})
	command.Flags().StringVar(&customer, "customer", "", "every key of this customer, mid-rotation too")
	return command
}

func (a *app) keyMove() *cobra.Command {
	var customer string
	command := a.changing(&cobra.Command{
		Use:     "move KEY TIER",
		Short:   "Put a key on another manual tier; a free key's holder gets a new key",
		Args:    arguments(2),
		Example: "  pricesctl key move a1b2c3d4e5 gold --env production",
	}, func(ctx context.Context, m *tiers.Manager, args []string) (*tiers.Change, error) {
		key, err := m.FindToSucceed(ctx, args[0])
		if err != nil {
			return nil, err
		}
		return m.Move(ctx, key, args[1], customer)
	})
	command.Flags().StringVar(&customer, "customer", "", "who a free key's holder is to be recorded as")
	return command
}

func (a *app) keyRevoke() *cobra.Command {
	return a.changing(&cobra.Command{
		Use:     "revoke KEY",
		Short:   "Delete a key for good",
		Args:    arguments(1),
		Example: "  pricesctl key revoke a1b2c3d4e5 --env production",
	}, func(ctx context.Context, m *tiers.Manager, args []string) (*tiers.Change, error) {
		key, err := m.Find(ctx, args[0])
		if err != nil {
			return nil, err
		}
		return m.Revoke(key)
	})
}
