package ctl

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"prices-api/internal/ctl/tiers"
)

type planner = func(context.Context, *tiers.Manager, []string) (*tiers.Change, error)

// changing completes a command that changes the account but no customer: it shows the steps, asks if they destroy
// something, and then takes them.
func (a *app) changing(command *cobra.Command, plan planner) *cobra.Command {
	return a.changingWith(stacksOnly, command, plan)
}

func (a *app) changingWith(needs needs, command *cobra.Command, plan planner) *cobra.Command {
	a.withJSON(command)
	command.Flags().BoolVar(&a.dryRun, "dry-run", false, "show the steps and stop")
	command.Flags().BoolVarP(&a.yes, "yes", "y", false, "do not ask before a destructive step")
	needs.registry.Changes = true
	return a.readingWith(needs, command, func(ctx context.Context, m *tiers.Manager, args []string) error {
		change, err := plan(ctx, m, args)
		if err != nil {
			return err
		}
		return a.carryOut(ctx, m, change)
	})
}

func (a *app) carryOut(ctx context.Context, m *tiers.Manager, change *tiers.Change) error {
	a.say("In %s (%s):\n  %s", m.Deployed.Config.Name, m.Deployed.Where(), strings.Join(change.Steps, "\n  "))
	for _, note := range change.Notes {
		a.say("%s", note)
	}
	if a.dryRun {
		a.say("This was a dry run; nothing was changed.")
		if a.json {
			return a.printJSON(struct {
				DryRun  bool     `json:"dryRun"`
				Account string   `json:"account"`
				Steps   []string `json:"steps"`
			}{true, m.Deployed.AccountID, change.Steps})
		}
		return nil
	}
	if change.Destructive && !a.yes && !a.confirm(ctx) {
		return errors.New("nothing was changed; answer y, or pass --yes")
	}
	outcome, err := m.Apply(ctx, change)
	if err != nil && strings.Contains(err.Error(), "\n  ") {
		return err // it has its own fix
	} else if err != nil {
		return fmt.Errorf("%w\n  it is safe to run the same command again", err)
	}
	return a.printOutcome(outcome)
}

func (a *app) confirm(ctx context.Context) bool {
	_, _ = fmt.Fprint(a.terminal.Err, "Go ahead? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.terminal.In).ReadString('\n') // no input is a no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}

func (a *app) printOutcome(outcome tiers.Outcome) error {
	switch {
	case a.silent:
		return nil
	case a.json && outcome.Plan != nil:
		return a.printJSON(outcome.Plan)
	case a.json:
		return a.printJSON(outcome)
	case outcome.Value != "":
		return a.printTable([][]string{
			{"id", outcome.ID},
			{"name", outcome.Name},
			{"tier", outcome.Tier},
			{"state", state(outcome.KeyInfo)},
			{"value", outcome.Value},
		})
	}
	a.say("Done.")
	return nil
}
