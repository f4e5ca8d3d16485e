package names

import (
	"regexp"
	"strings"
)

// ComputeStack holds functions and data.
func (n Env) ComputeStack() string { return n.Stack("Compute") }

// GatewayStack holds the API and everything that limits it.
func (n Env) GatewayStack() string { return n.Stack("ApiGateway") }

// Stack names one of the environment's stacks. The part is one word, such as Compute.
func (n Env) Stack(part string) string { return n.title() + "-" + n.Name + "-" + part }

func (n Env) title() string { return strings.ToUpper(n.Product[:1]) + n.Product[1:] }

var stackName = regexp.MustCompile("^" + For("(.+)").Stack("[A-Za-z0-9]+") + "$")

// ParseStack is the reverse of Stack.
func ParseStack(name string) (env Env, ok bool) {
	parts := stackName.FindStringSubmatch(name)
	if parts == nil {
		return Env{}, false
	}
	return For(parts[1]), true
}
