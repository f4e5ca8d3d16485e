package ctl

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"prices-api/config"
	"prices-api/config/limits"
	"prices-api/internal/ctl/costs"
)

func (a *app) limits() *cobra.Command {
	var markdown bool
	command := a.withJSON(&cobra.Command{
		Use: "limits", Short: "Show each layer's limit, which binds first, and what it all costs", Args: arguments(0),
		Example: "  pricesctl limits --env production",
		RunE: func(*cobra.Command, []string) error {
			envs, err := config.Load(a.dir(), a.envName)
			switch {
			case err != nil:
				return err
			case a.json:
				return a.printLimitsJSON(envs)
			case markdown:
				return a.print(limitsMarkdown(envs))
			}
			var rows [][]string
			for _, env := range envs {
				rows = append(rows, []string{env.Name})
				for _, row := range costs.Of(env) {
					rows = append(rows, []string{"  " + row.What, row.Value})
				}
				rows = append(rows, nil)
			}
			return a.printTable(append(rows, []string{costs.Basis}))
		},
	})
	command.Flags().BoolVar(&markdown, "markdown", false, "print Markdown")
	return command
}

func (a *app) printLimitsJSON(envs []*config.Env) error {
	type table struct {
		Env    string           `json:"env"`
		Limits limits.Published `json:"limits"`
		Rows   []costs.Row      `json:"rows"`
	}
	var tables []table
	for _, env := range envs {
		tables = append(tables, table{env.Name, env.Limits(), costs.Of(env)})
	}
	return a.printJSON(tables)
}

func limitsMarkdown(envs []*config.Env) string {
	var out strings.Builder
	escape := strings.NewReplacer("_", `\_`, "$", `\$`)
	for _, env := range envs {
		fmt.Fprintf(&out, "| %s | |\n|---|---|\n", env.Name)
		for _, row := range costs.Of(env) {
			fmt.Fprintf(&out, "| %s | %s |\n", escape.Replace(row.What), escape.Replace(row.Value))
		}
		out.WriteString("\n")
	}
	return out.String() + costs.Basis + "\n"
}
