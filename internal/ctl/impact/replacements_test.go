package impact

import (
	"compress/gzip"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"prices-api/internal/fixture"
)

// alsoStateful holds data too, though the schemas do not say so.
var alsoStateful = []string{
	"AWS::AmazonMQ::Broker",
	"AWS::Cassandra::Table",
	"AWS::CodeCommit::Repository",
	"AWS::Cognito::IdentityPool",
	"AWS::DSQL::Cluster",
	"AWS::EC2::EIP",
	"AWS::EC2::Instance",
	"AWS::ECR::Repository",
	"AWS::ElastiCache::ServerlessCache",
	"AWS::Events::Archive",
	"AWS::MSK::Cluster",
	"AWS::MemoryDB::Cluster",
	"AWS::OpenSearchServerless::Collection",
	"AWS::RedshiftServerless::Namespace",
	"AWS::Route53::HostedZone",
	"AWS::S3Express::DirectoryBucket",
	"AWS::S3Tables::Table",
	"AWS::Timestream::Table",
}

type schema struct {
	CloudFormationType string
	IsStateful         bool
	Properties         map[string]struct{ CausesReplacement string }
}

func TestGeneratedReplacements(t *testing.T) {
	fixture.Prose(t) // so that a new version of the CLI does not stop a deploy
	file, err := os.Open(filepath.Join(fixture.Root(), "node_modules/aws-cdk/db.json.gz"))
	fixture.Must(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	fixture.Must(t, err)
	var database struct {
		Schema struct{ Resource struct{ Entities []schema } }
	}
	fixture.Must(t, json.NewDecoder(unzipped).Decode(&database))

	byType := map[string]causes{}
	for _, s := range database.Schema.Resource.Entities {
		if s.IsStateful || slices.Contains(alsoStateful, s.CloudFormationType) {
			byType[s.CloudFormationType] = causesIn(s)
		}
	}
	text, err := json.MarshalIndent(byType, "", " ")
	fixture.Must(t, err)
	fixture.Generated(t, "replacements.json", string(text)+"\n")
}

func causesIn(s schema) (found causes) {
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		switch s.Properties[name].CausesReplacement {
		case "yes":
			found.Always = append(found.Always, name)
		case "maybe":
			found.Sometimes = append(found.Sometimes, name)
		}
	}
	return found
}
