package impact

import (
	_ "embed"
	"encoding/json"
	"sync"
)

// replacementsJSON is made by `make generate`, from the copy of CloudFormation's schemas in the CDK's CLI.
//
//go:embed replacements.json
var replacementsJSON []byte

// causes lists the properties whose change replaces a resource.
type causes struct {
	Always    []string `json:"always,omitempty"`
	Sometimes []string `json:"sometimes,omitempty"`
}

// replacements has an entry for each type that holds data.
var replacements = sync.OnceValue(func() (byType map[string]causes) {
	_ = json.Unmarshal(replacementsJSON, &byType) // a test writes it
	return byType
})

// alsoLosesData has what the schemas do not call a replacement.
var alsoLosesData = map[string][]string{
	"AWS::DynamoDB::Table":        {"LocalSecondaryIndexes"},
	"AWS::SecretsManager::Secret": {"GenerateSecretString", "SecretString"},
}
