package holds

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"prices-api/config/limits"
)

// everyRoute names the stage's default entry.
const everyRoute = "* /*"

// A template is what the deployed gateway stack says of the limits that a hold can override.
// It reads only our own resources, so nothing that a user has added can keep a hold from being lifted.
type template struct {
	// settled is false during a deploy, when this may not be the template that ends up deployed.
	settled   bool
	throttles map[string]limits.Throttle // by route
	freePlan  limits.Throttle
	rules     []map[string]any // the firewall's
}

func (t *template) hasRule(name string) bool {
	return slices.ContainsFunc(t.rules, func(rule map[string]any) bool { return rule["Name"] == name })
}

type resource struct {
	Type       string
	Properties json.RawMessage
}

func (s *Service) readTemplate(ctx context.Context) (*template, error) {
	name := s.env.GatewayStack()
	input := &cloudformation.GetTemplateInput{StackName: &name, TemplateStage: types.TemplateStageOriginal}
	stored, err := s.stacks.GetTemplate(ctx, input)
	if err != nil {
		return nil, err
	}
	described, err := s.stacks.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	if err != nil {
		return nil, err
	}
	var body struct{ Resources map[string]resource }
	if err := json.Unmarshal([]byte(aws.ToString(stored.TemplateBody)), &body); err != nil {
		return nil, fmt.Errorf("the deployed template of %s: %w", name, err)
	}
	t := &template{throttles: map[string]limits.Throttle{}}
	for _, stack := range described.Stacks {
		t.settled = strings.HasSuffix(string(stack.StackStatus), "_COMPLETE")
	}
	guarded := false
	for _, r := range body.Resources {
		s.readResource(t, r, body.Resources)
		guarded = guarded || r.Type == "AWS::WAFv2::WebACLAssociation"
	}
	if !guarded {
		t.rules = nil
	}
	if t.freePlan == (limits.Throttle{}) || len(t.throttles) == 0 {
		return nil, fmt.Errorf("the deployed template of %s has no throttles that we can read", name)
	}
	return t, nil
}

// readResource passes over one that does not decode: ours always do.
func (s *Service) readResource(t *template, r resource, all map[string]resource) {
	switch r.Type {
	case "AWS::WAFv2::WebACL":
		var acl struct {
			Name  string
			Rules []map[string]any
		}
		if json.Unmarshal(r.Properties, &acl) == nil && acl.Name == s.env.Resource("firewall") {
			t.rules = acl.Rules
		}
	case "AWS::ApiGateway::UsagePlan":
		var plan struct {
			UsagePlanName string
			APIStages     []struct{ Stage struct{ Ref string } }
			Throttle      struct {
				RateLimit  float64
				BurstLimit int
			}
		}
		if json.Unmarshal(r.Properties, &plan) == nil && plan.UsagePlanName == s.env.Plan() && len(plan.APIStages) > 0 {
			t.freePlan = limits.Throttle{Rate: plan.Throttle.RateLimit, Burst: plan.Throttle.BurstLimit}
			t.readStage(all[plan.APIStages[0].Stage.Ref])
		}
	}
}

func (t *template) readStage(r resource) {
	var stage struct {
		MethodSettings []struct {
			HTTPMethod, ResourcePath string
			ThrottlingRateLimit      *float64
			ThrottlingBurstLimit     *int
		}
	}
	if json.Unmarshal(r.Properties, &stage) != nil {
		return
	}
	for _, setting := range stage.MethodSettings {
		if setting.ThrottlingRateLimit != nil && setting.ThrottlingBurstLimit != nil {
			throttle := limits.Throttle{Rate: *setting.ThrottlingRateLimit, Burst: *setting.ThrottlingBurstLimit}
			t.throttles[routeOf(setting.HTTPMethod, setting.ResourcePath)] = throttle
		}
	}
}

// routeOf reads a setting's path, which AWS writes as /~1v1~1assets, ~1v1~1assets or v1/assets.
func routeOf(verb, path string) string {
	return verb + " /" + strings.TrimLeft(strings.ReplaceAll(path, "~1", "/"), "/")
}

func (s *Service) parameter(ctx context.Context, name string) (string, error) {
	out, err := s.parameters.GetParameter(ctx, &ssm.GetParameterInput{Name: &name})
	if err != nil {
		return "", fmt.Errorf("reading the parameter %s: %w", name, err)
	}
	return aws.ToString(out.Parameter.Value), nil
}
