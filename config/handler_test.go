package config_test

import (
	"testing"

	"prices-api/config"
	"prices-api/config/names"
	"prices-api/internal/fixture"
)

func TestLoadTellsTheSampleFromAUsersHandler(t *testing.T) {
	for code, want := range map[string]names.Program{
		"./cmd/sample":  names.Sample,
		"cmd/sample/":   names.Sample,
		"./cmd/apidocs": names.Custom,
		"not-built.zip": names.Custom,
	} {
		t.Run(code, func(t *testing.T) {
			envs, err := config.Load(fixture.Config(t, set("apiHandlerCode", code)), "production")
			fixture.Must(t, err)
			fixture.Equal(t, "program", envs[0].HandlerProgram(), want)
		})
	}
}
