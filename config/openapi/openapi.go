// Package openapi reads the user's OpenAPI document, and writes the one that callers see.
package openapi

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"prices-api/config/routing"
	"prices-api/internal/yamlfile"
)

var (
	verbs           = []string{"get", "head", "post", "put", "patch", "delete", "options"}
	otherItemFields = []string{"summary", "description", "servers", "parameters"}
	operationFields = strings.Fields(
		"tags summary description externalDocs operationId parameters requestBody responses callbacks deprecated security servers",
	)
	documentFields = strings.Fields(
		"openapi $self $schema info jsonSchemaDialect servers paths webhooks components security tags externalDocs",
	)
)

// A Document is the user's OpenAPI file.
type Document struct {
	File       *yamlfile.File
	Operations []Operation // the user's, then our own
	Complete   bool        // whether every operation could be read
	Notices    []string
}

// An Operation is a route before any environment's settings apply. Ours have no nodes.
type Operation struct {
	Route      routing.Route
	line       int
	node, item *yamlfile.Node
}

// Read finds the document in a config folder. What is wrong with it is in its File's Problems.
func Read(dir string) *Document {
	paths := candidates(dir)
	d := &Document{File: yamlfile.Read(paths[0])}
	if len(paths) > 1 {
		d.File.Errorf(0, "%s is an OpenAPI document too", paths[1]).
			Fixf("remove the one that you do not mean to deploy")
	}
	if d.File.Root == nil {
		return d
	}
	if version := d.File.Root.Get("openapi").String(); !strings.HasPrefix(version, "3.") {
		d.File.Errorf(1, "is not an OpenAPI 3 document: its openapi field is %s", yamlfile.Quote(version)).
			Fixf("start it with `openapi: 3.0.3`; convert a Swagger 2 document first")
		return d
	}
	d.checkFields(d.File.Root, "the document", documentFields)
	d.checkRefs(d.File.Root)
	for _, path := range d.File.Root.Get("paths").Entries() {
		if !strings.HasPrefix(path.Key, "x-") {
			d.readPath(path)
		}
	}
	if d.Complete = len(d.File.Problems) == 0; d.Complete && len(d.Operations) == 0 {
		d.File.Errorf(1, "has no operation for the handler").Fixf("add one under paths")
	}
	for _, route := range routing.Own {
		d.Operations = append(d.Operations, Operation{Route: route})
	}
	d.checkPaths()
	d.noteBasePath()
	return d
}

// candidates returns the documents that exist, or else the path that one should have.
func candidates(dir string) (paths []string) {
	for _, name := range []string{"openapi.yaml", "openapi.yml", "openapi.json"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	if len(paths) == 0 {
		return []string{filepath.Join(dir, "openapi.yaml")}
	}
	return paths
}

func (d *Document) readPath(path yamlfile.Pair) {
	item := d.resolve(path.Value)
	if path.Value.Get("$ref") != nil && slices.ContainsFunc(path.Value.Pairs, changesRoutes) {
		d.File.Errorf(path.Line, "%s has both a $ref and fields of its own", yamlfile.Quote(path.Key)).
			Fixf("keep one or the other")
	} else if item != nil && item.Kind != yamlfile.Map && item.Kind != yamlfile.Null {
		d.File.Errorf(path.Line, "%s is not a map of verbs", yamlfile.Quote(path.Key)).
			Fixf("put get:, post: and so on below it")
	}
	for _, field := range item.Entries() {
		op := Operation{
			Route: routing.Route{Verb: strings.ToUpper(field.Key), Path: path.Key},
			line:  field.Line,
			node:  field.Value,
			item:  item,
		}
		switch {
		case slices.Contains(otherItemFields, field.Key):
		case strings.HasPrefix(field.Key, "x-") && field.Key != "x-amazon-apigateway-any-method":
		case !slices.Contains(verbs, field.Key):
			d.File.Errorf(field.Line, "%s has %s, which is not a verb that can be deployed with a throttle", yamlfile.Quote(path.Key), yamlfile.Quote(field.Key)).
				Fixf("use %s", strings.Join(verbs, ", "))
		case field.Value.Kind != yamlfile.Map || field.Value.Get("$ref") != nil:
			d.File.Errorf(field.Line, "%s is not an operation", yamlfile.Quote(op.Route.Name())).
				Fixf("write its fields below it, indented")
		case op.Route.Name() == "GET "+routing.HealthPath || op.Route.Name() == "GET "+routing.DocsPath:
			d.Notices = append(
				d.Notices,
				fmt.Sprintf(
					"%s:%d: the gateway answers %s itself, without a key; your handler does not see it",
					d.File.Path,
					op.line,
					op.Route.Name(),
				),
			)
		default:
			d.checkFields(op.node, yamlfile.Quote(op.Route.Name()), operationFields)
			op.Route.Access = d.access(op)
			d.Operations = append(d.Operations, op)
		}
	}
}

// checkFields matters because a misspelt security would open an internal route, and a misspelt parameters shorten a cache key.
func (d *Document) checkFields(node *yamlfile.Node, owner string, known []string) {
	for _, field := range node.Pairs {
		if !slices.Contains(known, field.Key) && !strings.HasPrefix(field.Key, "x-") {
			d.File.Errorf(field.Line, "%s has %s, which is not an OpenAPI field there", owner, yamlfile.Quote(field.Key)).
				Fixf("remove it, begin it with x-, or use the nearest field, %s", yamlfile.Nearest(field.Key, known))
		}
	}
}

func changesRoutes(field yamlfile.Pair) bool {
	return field.Key == "parameters" || slices.Contains(verbs, field.Key)
}

func (d *Document) noteBasePath() {
	for _, server := range d.File.Root.Get("servers").Elements() {
		if address, err := url.Parse(server.Get("url").String()); err == nil && strings.Trim(address.Path, "/.") != "" {
			d.Notices = append(
				d.Notices,
				fmt.Sprintf("%s:%d: routes are deployed as paths spells them, without the prefix %s from servers",
					d.File.Path, server.Line, yamlfile.Quote(address.Path)),
			)
			return
		}
	}
}
