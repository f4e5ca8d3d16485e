package openapi

import (
	"net/url"
	"strconv"
	"strings"

	"prices-api/internal/yamlfile"
)

// maxRefHops ends a chain of references that runs in a circle.
const maxRefHops = 32

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// resolve follows $ref within the document, and returns nil if it leads nowhere.
// No other file, and nothing on the network, is ever opened.
func (d *Document) resolve(node *yamlfile.Node) *yamlfile.Node {
	for range maxRefHops {
		ref := node.Get("$ref")
		if ref == nil || ref.Kind != yamlfile.Scalar {
			return node
		}
		node = d.lookup(ref.Text)
	}
	return nil
}

func (d *Document) lookup(ref string) *yamlfile.Node {
	pointer, local := strings.CutPrefix(ref, "#/")
	pointer, err := url.PathUnescape(pointer)
	if !local || err != nil {
		return nil
	}
	node := d.File.Root
	for step := range strings.SplitSeq(pointer, "/") {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Elements()) {
			node = node.Items[i]
		} else {
			node = node.Get(pointerEscapes.Replace(step))
		}
	}
	return node
}

// checkRefs refuses references that lead nowhere: one could hide a parameter from the cache key.
func (d *Document) checkRefs(node *yamlfile.Node) {
	for _, item := range node.Items {
		d.checkRefs(item)
	}
	for _, pair := range node.Pairs {
		switch ref := pair.Value.Text; {
		case pair.Key == "example":
		case pair.Key != "$ref" || pair.Value.Kind == yamlfile.Map:
			d.checkRefs(pair.Value)
		case pair.Value.Kind != yamlfile.Scalar:
			d.File.Errorf(pair.Line, "$ref has no target").
				Fixf("put the target in quotes: YAML reads an unquoted # as a comment")
		case !strings.HasPrefix(ref, "#"):
			d.File.Errorf(pair.Line, "$ref %s points outside this file", yamlfile.Quote(ref)).
				Fixf("bundle the document into one file; other files and URLs are never read")
		case d.resolve(node) == nil:
			d.File.Errorf(pair.Line, "$ref %s leads nowhere, or in a circle", yamlfile.Quote(ref)).
				Fixf("point it at something that this file defines")
		}
	}
}
