package stacks

import (
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"

	"prices-api/config"
)

// pathResources makes each path's resource once. The CDK's ResourceForPath would too, but it uses each segment
// as an id, and some segments cannot be one.
type pathResources struct {
	byPath map[string]awsapigateway.ResourceBase
	// apiParts are the ids whose logical ids a first segment would get.
	apiParts []string
}

func newPathResources(env *config.Env, api awsapigateway.RestApi) pathResources {
	parts := []string{"UsagePlan", "SelfServiceApiKey", "CloudWatchRole", "DeploymentStage." + env.Name}
	for _, refusal := range env.Refusals() {
		parts = append(parts, refusal.GatewayTypes...)
	}
	return pathResources{
		byPath:   map[string]awsapigateway.ResourceBase{"/": api.Root().(awsapigateway.ResourceBase)},
		apiParts: parts,
	}
}

func (resources pathResources) at(route string) awsapigateway.ResourceBase {
	if resources.byPath[route] == nil {
		parentPath, segment := path.Dir(route), path.Base(route)
		parent := resources.at(parentPath)
		id := segment
		if slices.Contains(takenIDs, segment) || (parentPath == "/" && slices.Contains(resources.apiParts, segment)) {
			id += "~" // which no segment has
		}
		resources.byPath[route] = awsapigateway.NewResource(parent, &id, &awsapigateway.ResourceProps{
			Parent:   parent,
			PathPart: &segment,
		})
	}
	return resources.byPath[route]
}

// takenIDs are those of a path's other children, and the properties that every JavaScript object has.
var takenIDs = strings.Fields(`
	Default Resource GET HEAD POST PUT PATCH DELETE OPTIONS
	constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString valueOf
	__proto__ __defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__`)
