package ctl

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"prices-api/config"
	"prices-api/internal/assembly"
	"prices-api/internal/ctl/deployed"
	"prices-api/internal/ctl/impact"
	"prices-api/internal/ctl/smoke"
	"prices-api/internal/ctl/tiers"
	"prices-api/internal/project"
)

// deployCommands are those that run before and after a deploy.
func (a *app) deployCommands() []*cobra.Command {
	return []*cobra.Command{a.check(), a.impact(), a.smoke()}
}

func (a *app) check() *cobra.Command {
	return &cobra.Command{
		Use: "check", Short: "Validate the configuration, as synth does but without Node", Args: arguments(0),
		Example: "  pricesctl check\n  pricesctl check --config ../other/config --env staging",
		RunE: func(*cobra.Command, []string) error {
			envs, err := project.Check(a.dir(), a.envName)
			if err != nil {
				return err
			}
			for _, notice := range config.Notices(envs) {
				a.say("note: %s", notice)
			}
			var out strings.Builder
			for _, env := range envs {
				fmt.Fprintf(
					&out,
					"%s: ok (%d methods; a free key gets %s)\n",
					env.Name,
					len(env.Routes),
					env.PlanLimits(),
				)
			}
			return a.print(out.String())
		},
	}
}

func (a *app) impact() *cobra.Command {
	var accept []string
	var format, acceptFile string
	command := a.withJSON(&cobra.Command{
		Use:         "impact BEFORE AFTER",
		Short:       "Say what a change does to callers",
		Args:        arguments(2),
		Annotations: errorsExit2,
		Long: `Say what a change does to callers. Each side is a cloud assembly folder.
BEFORE may also be "deployed", which is read from CloudFormation, or "none".

Exit 0: nothing harmful. Exit 1: harm that has not been accepted. Exit 2: it could not tell.`,
		Example: `  pricesctl impact deployed cdk.out --env production
  pricesctl impact old.out cdk.out --format markdown --accept production:route-removed:GET/v1/old`,
		RunE: func(command *cobra.Command, args []string) error {
			report, err := a.compare(
				command.Context(),
				args[0],
				args[1],
				strings.Fields(strings.Join(accept, " ")),
				acceptFile,
			)
			switch {
			case err != nil:
			case a.json || format == "json":
				err = a.printJSON(report)
			case format == "markdown":
				err = a.print(report.Markdown())
			case format == "text":
				err = a.print(report.Text())
			default:
				err = fmt.Errorf("--format is %q; use text, markdown or json", format)
			}
			if err != nil {
				return err
			}
			return exitCode(report.ExitCode)
		},
	})
	command.Flags().
		StringSliceVar(&accept, "accept", nil, "accept the harm with this `id`; give it once for each, or separate them with spaces")
	command.Flags().
		StringVar(&acceptFile, "accept-file", "", "accept the harms in this `file`, such as config/accepted.yaml")
	command.Flags().StringVar(&format, "format", "text", "text, markdown or json")
	return command
}

func (a *app) compare(
	ctx context.Context,
	beforeSide, afterSide string,
	accept []string,
	acceptFile string,
) (*impact.Report, error) {
	after, err := assembly.Open(afterSide, a.envName)
	if err != nil {
		return nil, err
	}
	if acceptFile != "" {
		recorded, err := impact.ReadAccepted(acceptFile, after)
		if err != nil {
			return nil, err
		}
		accept = append(accept, recorded...)
	}
	var before []*assembly.Env
	switch beforeSide {
	case "none":
	case "deployed":
		for _, env := range after {
			live, err := deployed.Stacks(ctx, env)
			if err != nil {
				return nil, err
			}
			before = append(before, live)
		}
	default:
		if before, err = assembly.Open(beforeSide, a.envName); err != nil {
			return nil, err
		}
	}
	return impact.Compare(before, after, accept)
}

func (a *app) smoke() *cobra.Command {
	var options smoke.Options
	command := a.reading(&cobra.Command{
		Use: "smoke", Short: "Prove that the deployed API admits and refuses whom it should", Args: arguments(0),
		Example: "  pricesctl smoke --env staging",
	}, func(ctx context.Context, m *tiers.Manager, _ []string) error {
		if options.Path != "" && !strings.HasPrefix(options.Path, "/") {
			return fmt.Errorf("--path is %q, but must begin with a slash", options.Path)
		}
		a.say("Testing %s (%s)", m.Deployed.Hosts[0].URL, m.Deployed.Where())
		return smoke.Run(ctx, m.Deployed, options, a.terminal.Out)
	})
	command.Flags().DurationVar(&options.Wait, "wait", 2*time.Minute, "how long a new key may take to work")
	command.Flags().
		StringVar(&options.Path, "path", "", "the keyed GET to try (default: one from the OpenAPI document's examples)")
	return command
}
