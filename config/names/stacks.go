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

// title turns my-api into MyApi, so that in a stack's name the first hyphen ends the product.
func (n Env) title() string {
	var title strings.Builder
	for word := range strings.FieldsFuncSeq(n.Product, func(r rune) bool { return r == '-' }) {
		title.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return title.String()
}

var (
	stackName = regexp.MustCompile(`^([A-Z][A-Za-z0-9]*)-([a-z].*)-[A-Za-z0-9]+$`)
	titleWord = regexp.MustCompile(`[A-Z][a-z0-9]*`)
)

// ParseStack is the reverse of Stack.
func ParseStack(name string) (env Env, ok bool) {
	parts := stackName.FindStringSubmatch(name)
	if parts == nil {
		return Env{}, false
	}
	words := titleWord.FindAllString(parts[1], -1)
	return Env{Product: strings.ToLower(strings.Join(words, "-")), Name: parts[2]}, true
}
