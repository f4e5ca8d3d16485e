package config

import (
	"prices-api/config/routing"
	"prices-api/internal/lambda/settings"
)

// PortalSettings is the part of Settings that concerns the portal.
type PortalSettings struct {
	// If set, only members of this Discord server who passed its screening may sign in.
	GuildID string `yaml:"portalDiscordGuildId" jsonschema:"pattern=^[1-9][0-9]+$" fix:"set it to the server's numeric id, or remove it"`
	// The youngest Discord account that may sign in.
	MinAccountAgeDays int `yaml:"portalMinAccountAgeDays" jsonschema:"minimum=0,maximum=3650"`
	// How often a visitor may replace their key in a calendar month.
	Replacements int `yaml:"portalReplacementsPerMonth" jsonschema:"minimum=1,maximum=31"`
}

func portalDefaults() PortalSettings { return PortalSettings{Replacements: 3} }

// PortalSettings derives the portal's settings.
func (e *Env) PortalSettings() settings.Portal {
	example, _ := e.Example(routing.Keyed)
	return settings.Portal{
		Env:                  e.Name,
		Plan:                 e.PlanLimits(),
		AddressPerMinute:     e.Limits().AddressPerMinute,
		Example:              example,
		GuildID:              e.Settings.Portal.GuildID,
		MinAccountAgeDays:    e.Settings.Portal.MinAccountAgeDays,
		ReplacementsPerMonth: e.Settings.Portal.Replacements,
	}
}
