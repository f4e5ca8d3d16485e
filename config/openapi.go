package config

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"prices-api/internal/yamlfile"
)

var (
	verbs           = []string{"get", "head", "post", "put", "patch", "delete", "options"}
	otherItemFields = []string{"summary", "description", "servers", "parameters"}
	operationFields = strings.Fields("tags summary description externalDocs operationId parameters requestBody responses callbacks deprecated security servers")
	documentFields  = strings.Fields("openapi $self $schema info jsonSchemaDialect servers paths webhooks components security tags externalDocs")
)

// A document is the user's OpenAPI file.
type document struct {
	*yamlfile.File
	operations []operation // the user's, then our own
	complete   bool        // whether every operation could be read
	notices    []string
}

// An operation is a route before any environment's settings apply. Ours have no nodes.
type operation struct {
	Route
	line       int
	node, item *yamlfile.Node
}

func readDocument(dir string) *document {
	paths := slices.DeleteFunc(
		[]string{filepath.Join(dir, "openapi.yaml"), filepath.Join(dir, "openapi.yml"), filepath.Join(dir, "openapi.json")},
		func(path string) bool { return !exists(path) })
	d := &document{File: yamlfile.Read(append(paths, filepath.Join(dir, "openapi.yaml"))[0])}
	if len(paths) > 1 {
		d.Errorf(0, "%s is an OpenAPI document too", paths[1]).Fixf("remove the one that you do not mean to deploy")
	}
	if d.Root == nil {
		return d
	}
	if version := d.Root.Get("openapi").String(); !strings.HasPrefix(version, "3.") {
		d.Errorf(1, "is not an OpenAPI 3 document: its openapi field is %s", yamlfile.Quote(version)).
			Fixf("start it with `openapi: 3.0.3`; convert a Swagger 2 document first")
		return d
	}
	d.checkFields(d.Root, "the document", documentFields)
	d.checkRefs(d.Root)
	for _, path := range d.Root.Get("paths").Entries() {
		if !strings.HasPrefix(path.Key, "x-") {
			d.readPath(path)
		}
	}
	if d.complete = len(d.Problems) == 0; d.complete && len(d.operations) == 0 {
		d.Errorf(1, "has no operation for the handler").Fixf("add one under paths")
	}
	for _, route := range ownRoutes {
		d.operations = append(d.operations, operation{Route: route})
	}
	d.checkPaths()
	d.noteBasePath()
	return d
}

func (d *document) readPath(path yamlfile.Pair) {
	item := d.resolve(path.Value)
	if path.Value.Get("$ref") != nil && slices.ContainsFunc(path.Value.Pairs, changesRoutes) {
		d.Errorf(path.Line, "%s has both a $ref and fields of its own", yamlfile.Quote(path.Key)).Fixf("keep one or the other")
	} else if item != nil && item.Kind != yamlfile.Map && item.Kind != yamlfile.Null {
		d.Errorf(path.Line, "%s is not a map of verbs", yamlfile.Quote(path.Key)).Fixf("put get:, post: and so on below it")
	}
	for _, field := range item.Entries() {
		op := operation{Route: Route{Verb: strings.ToUpper(field.Key), Path: path.Key}, line: field.Line, node: field.Value, item: item}
		switch {
		case slices.Contains(otherItemFields, field.Key):
		case strings.HasPrefix(field.Key, "x-") && field.Key != "x-amazon-apigateway-any-method":
		case !slices.Contains(verbs, field.Key):
			d.Errorf(field.Line, "%s has %s, which is not a verb that can be deployed with a throttle", yamlfile.Quote(path.Key), yamlfile.Quote(field.Key)).
				Fixf("use %s", strings.Join(verbs, ", "))
		case field.Value.Kind != yamlfile.Map || field.Value.Get("$ref") != nil:
			d.Errorf(field.Line, "%s is not an operation", yamlfile.Quote(op.Name())).Fixf("write its fields below it, indented")
		case op.Name() == "GET "+HealthPath || op.Name() == "GET "+DocsPath:
			d.notices = append(d.notices, fmt.Sprintf("%s:%d: the gateway answers %s itself, without a key; your handler does not see it", d.Path, op.line, op.Name()))
		default:
			d.checkFields(op.node, yamlfile.Quote(op.Name()), operationFields)
			op.Access = d.access(op)
			d.operations = append(d.operations, op)
		}
	}
}

// checkFields matters because a misspelt security would open an internal route, and a misspelt parameters shorten a cache key.
func (d *document) checkFields(node *yamlfile.Node, owner string, known []string) {
	for _, field := range node.Pairs {
		if !slices.Contains(known, field.Key) && !strings.HasPrefix(field.Key, "x-") {
			d.Errorf(field.Line, "%s has %s, which is not an OpenAPI field there", owner, yamlfile.Quote(field.Key)).
				Fixf("remove it, begin it with x-, or use the nearest field, %s", yamlfile.Nearest(field.Key, known))
		}
	}
}

func changesRoutes(field yamlfile.Pair) bool {
	return field.Key == "parameters" || slices.Contains(verbs, field.Key)
}

func (d *document) noteBasePath() {
	for _, server := range d.Root.Get("servers").Elements() {
		if address, err := url.Parse(server.Get("url").String()); err == nil && strings.Trim(address.Path, "/.") != "" {
			d.notices = append(d.notices, fmt.Sprintf("%s:%d: routes are deployed as paths spells them, without the prefix %s from servers",
				d.Path, server.Line, yamlfile.Quote(address.Path)))
			return
		}
	}
}
