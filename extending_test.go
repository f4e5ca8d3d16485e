package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
	"prices-api/internal/assembly"
	"prices-api/internal/ctl/impact"
	"prices-api/internal/fixture"
	"prices-api/internal/lambdacode"
	"prices-api/stacks"
)

func addStacksAsDocumented(app awscdk.App, env *config.Env, code lambdacode.Bundles) {
	compute := stacks.NewCompute(app, env, code)
	stacks.NewGateway(app, env, compute)

	table := awsdynamodb.NewTable(compute.Stack, jsii.String("Quotes"), &awsdynamodb.TableProps{
		PartitionKey: &awsdynamodb.Attribute{Name: jsii.String("symbol"), Type: awsdynamodb.AttributeType_STRING},
		BillingMode:  awsdynamodb.BillingMode_PAY_PER_REQUEST,
		PointInTimeRecoverySpecification: &awsdynamodb.PointInTimeRecoverySpecification{
			PointInTimeRecoveryEnabled: jsii.Bool(true),
		},
	})
	table.GrantReadWriteData(compute.Handler)
	compute.Handler.AddEnvironment(jsii.String("QUOTES_TABLE"), table.TableName(), nil)
}

func TestTheDocumentedTableIsGrantedToTheHandler(t *testing.T) {
	s := synthesis{FrontDoor: fixture.FrontDoor(t, synthesizeWith(t, fixture.Env(t), addStacksAsDocumented))}
	table := fixture.Find(t, s.FrontDoor, "Quotes")
	fixture.Contains(t, s.resolved(t, "ApiHandlerRoleDefaultPolicy"), "dynamodb:PutItem", table.ARN())
	fixture.Contains(t, s.resolved(t, "ApiHandlerFunction"), `"QUOTES_TABLE":"`+table.PhysicalID())

	report, err := impact.Compare([]*assembly.Env{production(t).Env}, []*assembly.Env{s.Env}, nil)
	fixture.Must(t, err)
	fixture.Equal(t, "what needs accepting", harmful(report), nil)
}

func TestGeneratedExampleOfExtending(t *testing.T) {
	example := regexp.MustCompile(`(?ms)^func addStacksAsDocumented.*?^}\n`).
		FindString(fixture.Read(t, "extending_test.go"))
	example = strings.Replace(example, "AsDocumented", "", 1)
	fixture.GeneratedSection(t, "docs/extending.md", "table", "```go\n"+example+"```\n")
}
