package portal_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"prices-api/config/names"
	"prices-api/internal/assembly"
	"prices-api/internal/fixture"
	"prices-api/internal/sandbox/faults"
)

// A grant is one action on one resource pattern, from the synthesized policies.
type grant struct {
	action, resource string
	conditions       map[string]string
}

// A use is what IAM would be asked about a call.
type use struct {
	action, resource string
	context          map[string]string
}

func (g grant) allows(u use) bool {
	for key, value := range g.conditions {
		if u.context[key] != value {
			return false
		}
	}
	return g.action == u.action && assembly.Matches(g.resource, u.resource)
}

type oneOrMany []string

func (o *oneOrMany) UnmarshalJSON(data []byte) error {
	return json.Unmarshal([]byte("["+strings.Trim(string(data), "[]")+"]"), (*[]string)(o))
}

func portalGrants(t *testing.T, door *assembly.FrontDoor) (grants []grant) {
	role := fixture.Find(t, door, "PortalRole5")
	fixture.Equal(t, "the role has no policies of its own", len(role.Properties), 2)
	for _, resource := range door.Env.Resources("AWS::IAM::Policy") {
		var policy struct {
			Roles          []string
			PolicyDocument struct {
				Statement []struct {
					Action, Resource oneOrMany
					Condition        struct{ StringEquals map[string]string }
				}
			}
		}
		fixture.Must(t, door.Env.Decode(resource, &policy))
		for _, s := range policy.PolicyDocument.Statement {
			for _, action := range s.Action {
				for _, pattern := range s.Resource {
					if slices.Contains(policy.Roles, role.PhysicalID()) &&
						!strings.HasPrefix(action, "logs:") { // Lambda itself writes the logs
						grants = append(grants, grant{action, pattern, s.Condition.StringEquals})
					}
				}
			}
		}
	}
	return grants
}

const gatewayARN = "arn:aws:apigateway:eu-central-1::"

func tagged(source string, tags map[string]string) map[string]string {
	context := map[string]string{}
	for key, value := range tags {
		context["aws:"+source+"/"+key] = value
	}
	return context
}

// usesOf follows AWS's mapping from a call to the permissions that it needs.
func usesOf(call faults.Call, keyTags map[string]map[string]string) []use {
	var body struct {
		Name, SecretID, TableName string
		Tags                      map[string]string
	}
	_ = json.Unmarshal(call.Body, &body) // many calls have none
	arn := "arn:aws:" + call.Service + ":eu-central-1:" + assembly.AnyAccount + ":"
	switch {
	case call.Operation == "CreateApiKey":
		return []use{
			{"apigateway:POST", gatewayARN + "/apikeys", tagged("RequestTag", body.Tags)},
			{
				"apigateway:PUT",
				gatewayARN + "/tags/" + url.QueryEscape(gatewayARN+"/apikeys/") + "*",
				tagged("RequestTag", body.Tags),
			},
		}
	case call.Service == "apigateway":
		return []use{
			{
				"apigateway:" + call.Verb,
				gatewayARN + call.Path,
				tagged("ResourceTag", keyTags[strings.TrimPrefix(call.Path, "/apikeys/")]),
			},
		}
	case call.Service == "ssm":
		arn += "parameter" + body.Name
	case call.Service == "secretsmanager":
		arn += "secret:" + body.SecretID + "-AbCdEf"
	default:
		arn += "table/" + body.TableName
	}
	return []use{{call.Service + ":" + call.Operation, arn, nil}}
}

func TestThePolicyAllowsEveryCallAndNoMore(t *testing.T) {
	v := start(t).visitor()
	calls, keyTags := v.Record(), map[string]map[string]string{}
	v.signIn()
	first := v.onlyKey()
	v.spend(first, 1)
	v.post("/reveal", "")
	v.replace(first)
	keyTags[first.ID], keyTags[v.onlyKey().ID] = first.Tags, v.onlyKey().Tags

	grants, needed := portalGrants(t, v.Door), map[int]bool{}
	allowing := func(u use) int { return slices.IndexFunc(grants, func(g grant) bool { return g.allows(u) }) }
	for _, call := range calls() {
		if call.Caller != production.Function(names.Portal) {
			continue
		}
		for _, u := range usesOf(call, keyTags) {
			fixture.Equal(t, fmt.Sprint(u, " is allowed"), allowing(u) >= 0, true)
			needed[allowing(u)] = true
		}
	}
	for i, g := range grants {
		fixture.Equal(t, fmt.Sprint(g, " is needed"), needed[i], true)
	}

	own := tagged("ResourceTag", first.Tags)
	for _, forbidden := range []use{
		{"apigateway:GET", gatewayARN + "/apikeys", own},
		{"apigateway:GET", gatewayARN + "/usageplans/" + v.FreePlanID() + "/keys", nil},
		{"apigateway:PATCH", gatewayARN + "/usageplans/" + v.FreePlanID(), nil},
		{"apigateway:POST", gatewayARN + "/usageplans/another/keys", nil},
		{"apigateway:POST", gatewayARN + "/apikeys", nil},
		{"apigateway:GET", gatewayARN + "/apikeys/manual", tagged("ResourceTag", production.KeyTags(names.IssuerOperator, "gold"))},
		{"apigateway:DELETE", gatewayARN + "/apikeys/theirs", tagged("ResourceTag", names.For("staging").KeyTags(names.IssuerPortal, "free"))},
		usesOf(faults.Call{Service: "secretsmanager", Operation: "GetSecretValue", Body: []byte(`{"SecretId": "` + production.TokenSecret(1) + `"}`)}, nil)[0],
	} {
		fixture.Equal(t, fmt.Sprint(forbidden), allowing(forbidden), -1)
	}
}
