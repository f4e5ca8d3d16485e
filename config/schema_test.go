package config_test

import (
	"encoding/json"
	"testing"

	"github.com/invopop/jsonschema"

	"prices-api/config"
	"prices-api/internal/fixture"
)

func TestGeneratedEditorSchema(t *testing.T) {
	reflector := jsonschema.Reflector{FieldNameTag: "yaml", RequiredFromJSONSchemaTags: true, DoNotReference: true, Anonymous: true}
	fixture.Must(t, reflector.AddGoComments("prices-api/config", "."))
	text, err := json.MarshalIndent(reflector.Reflect(config.Settings{}), "", "  ")
	fixture.Must(t, err)
	fixture.Contains(t, string(text), "selfServicePlanRateLimit", "at most a tenth", `"maximum": 3600`)
	fixture.Generated(t, "env.schema.json", string(text)+"\n")
}
