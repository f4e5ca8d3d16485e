package assembly

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// AnyAccount stands for the account of a stack that does not name one.
const AnyAccount = "000000000000"

// Limits on what intrinsic functions may expand to. The depth also ends a circle of references.
const (
	maxDepth     = 100
	maxSteps     = 200_000
	maxTextBytes = 1 << 20
)

// nameProperties gives the property that fixes a resource's name. Changing it replaces the resource.
var nameProperties = map[string]string{
	"AWS::ApiGateway::DomainName": "DomainName",
	"AWS::ApiGateway::Stage":      "StageName",
	"AWS::CloudWatch::Alarm":      "AlarmName",
	"AWS::CloudWatch::Dashboard":  "DashboardName",
	"AWS::DynamoDB::GlobalTable":  "TableName",
	"AWS::DynamoDB::Table":        "TableName",
	"AWS::IAM::Role":              "RoleName",
	"AWS::Lambda::Function":       "FunctionName",
	"AWS::Logs::LogGroup":         "LogGroupName",
	"AWS::S3::Bucket":             "BucketName",
	"AWS::SNS::Topic":             "TopicName",
	"AWS::SQS::Queue":             "QueueName",
	"AWS::SSM::Parameter":         "Name",
	"AWS::SecretsManager::Secret": "Name",
	"AWS::WAFv2::WebACL":          "Name",
}

// FixedName returns the name that the template gives a resource, or "" if AWS chooses one.
func (r *Resource) FixedName() string {
	switch name := r.Properties[nameProperties[r.Type]].(type) {
	case nil:
		return ""
	case string:
		return name
	default:
		expression, _ := json.Marshal(name) // it came from JSON
		return string(expression)
	}
}

// PhysicalID stands for what Ref returns: the fixed name, or else an id that follows from the logical id.
func (r *Resource) PhysicalID() string {
	if name := r.FixedName(); name != "" {
		return name
	}
	return fmt.Sprintf("%.5x", sha256.Sum256([]byte(r.Address())))
}

// ARN stands for a resource's Arn attribute.
func (r *Resource) ARN() string {
	parts := append(strings.Split(strings.ToLower(r.Type), "::"), "", "")
	separator := "/"
	if parts[1] == "lambda" || parts[1] == "logs" {
		separator = ":"
	}
	return fmt.Sprintf(
		"arn:aws:%s:%s:%s:%s%s%s",
		parts[1],
		r.Stack.Region,
		r.Stack.AccountID(),
		parts[2],
		separator,
		r.PhysicalID(),
	)
}

// AccountID is the stack's account, or AnyAccount.
func (s *Stack) AccountID() string { return cmp.Or(s.Account, AnyAccount) }

// Resolve returns a resource's properties as JSON, with intrinsic functions worked out.
// Dynamic references stay as they are.
func (e *Env) Resolve(r *Resource) ([]byte, error) {
	resolved, err := (&resolver{env: e}).value(r.Stack, r.Properties, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Address(), err)
	}
	return json.Marshal(resolved)
}

// Decode stores a resource's resolved properties in the struct that into points to.
func (e *Env) Decode(r *Resource, into any) error {
	resolved, err := e.Resolve(r)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(resolved, into); err != nil {
		return fmt.Errorf("%s: %w", r.Address(), err)
	}
	return nil
}

type resolver struct {
	env          *Env
	steps, bytes int
}

func (r *resolver) value(stack *Stack, value any, depth int) (_ any, err error) {
	if text, ok := value.(string); ok {
		r.bytes += len(text)
	}
	if r.steps++; r.steps > maxSteps || depth > maxDepth || r.bytes > maxTextBytes {
		return nil, errors.New("it is too large, too deeply nested, or refers to itself")
	}
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			if list[i], err = r.value(stack, item, depth+1); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, item := range value {
			if object[key], err = r.value(stack, item, depth+1); err != nil {
				return nil, err
			}
			if len(value) == 1 && (key == "Ref" || strings.HasPrefix(key, "Fn::")) {
				return r.intrinsic(stack, key, object[key], depth+1)
			}
		}
		return object, nil
	}
	return value, nil
}

var substitution = regexp.MustCompile(`\$\{[^!}][^}]*\}`)

func (r *resolver) intrinsic(stack *Stack, function string, argument any, depth int) (any, error) {
	text, isText := argument.(string)
	list, _ := argument.([]any)
	switch {
	case function == "Ref" && isText:
		return r.reference(stack, text, "")
	case function == "Fn::GetAtt" && len(list) == 2:
		return r.reference(stack, fmt.Sprint(list[0]), fmt.Sprint(list[1]))
	case function == "Fn::Join" && len(list) == 2:
		items, _ := list[1].([]any)
		texts, separator := make([]string, len(items)), fmt.Sprint(list[0])
		for i, item := range items {
			texts[i] = fmt.Sprint(item)
		}
		if r.bytes += len(items) * len(separator); r.bytes > maxTextBytes {
			return nil, errors.New("its Fn::Join is too large")
		}
		return strings.Join(texts, separator), nil
	case function == "Fn::Sub" && isText:
		var failure error
		return substitution.ReplaceAllStringFunc(text, func(variable string) string {
			id, attribute, _ := strings.Cut(strings.Trim(variable, "${}"), ".")
			value, err := r.reference(stack, id, attribute)
			failure = cmp.Or(failure, err)
			return value
		}), failure
	case function == "Fn::ImportValue" && isText:
		for _, other := range r.env.Stacks {
			if value, exported := other.Exports()[text]; exported {
				return r.value(other, value, depth)
			}
		}
		return "import:" + text, nil // from a stack outside this environment, or from nowhere
	case function == "Fn::GetStackOutput":
		fields, _ := argument.(map[string]any)
		if other := r.env.Stack(fmt.Sprint(fields["StackName"])); other != nil {
			return r.value(other, other.Template.Outputs[fmt.Sprint(fields["OutputName"])].Value, depth)
		}
	}
	return nil, fmt.Errorf("this use of %s is not modelled", function)
}

func (r *resolver) reference(stack *Stack, id, attribute string) (value string, err error) {
	switch resource := stack.Template.Resources[id]; {
	case id == "AWS::AccountId":
		value = stack.AccountID()
	case id == "AWS::Region":
		value = stack.Region
	case id == "AWS::Partition":
		value = "aws"
	case id == "AWS::URLSuffix":
		value = "amazonaws.com"
	case resource == nil:
		return "", fmt.Errorf("it refers to %q, which is not a resource in its template", id)
	case attribute == "":
		value = resource.PhysicalID()
	case attribute == "Arn":
		value = resource.ARN()
	default:
		value = resource.PhysicalID() + "." + attribute
	}
	if r.bytes += len(value); r.bytes > maxTextBytes {
		return "", errors.New("its references are too large")
	}
	return value, nil
}

// Exports returns the unresolved value of each export, by name.
func (s *Stack) Exports() map[string]any {
	exports := map[string]any{}
	for _, output := range s.Template.Outputs {
		if output.Export != nil {
			exports[fmt.Sprint(output.Export.Name)] = output.Value
		}
	}
	return exports
}

// Export returns what a stack exports under a name, with the account left out, or "" if it exports no such thing.
func (e *Env) Export(stack *Stack, name string) string {
	value, exported := stack.Exports()[name]
	if !exported {
		return ""
	}
	if resolved, err := (&resolver{env: e}).value(stack, value, 0); err == nil {
		value = resolved
	}
	return strings.ReplaceAll(fmt.Sprint(value), stack.AccountID(), "")
}

// Imports returns the names of the exports that the stack uses.
func (s *Stack) Imports() map[string]bool {
	imports := map[string]bool{}
	var visit func(any)
	visit = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				visit(item)
			}
		case map[string]any:
			if name, ok := value["Fn::ImportValue"].(string); ok {
				imports[name] = true
			}
			for _, item := range value {
				visit(item)
			}
		}
	}
	for _, resource := range s.Template.Resources {
		visit(resource.Properties)
	}
	for _, output := range s.Template.Outputs {
		visit(output.Value)
	}
	return imports
}
