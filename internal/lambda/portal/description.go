package portal

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// longestLead keeps a long description from pushing the sign-in buttons out of sight.
const longestLead = 400

// A description is the words of the API's Markdown. They stay text: nothing in them becomes a link, an image or HTML.
type description struct {
	Lead string
	More []block
}

// A block is one paragraph of it.
type block struct {
	Kind blockKind
	Text string
}

// A blockKind is the class that a block is styled by.
type blockKind string

const (
	prose    blockKind = "prose"
	subtitle blockKind = "subtitle"
	listItem blockKind = "item"
	verbatim blockKind = "verbatim"
)

func readDescription(source string) description {
	doc := markdown(strings.ReplaceAll(source, "\r\n", "\n"))
	blocks := doc.blocks(goldmark.DefaultParser().Parse(text.NewReader(doc)))
	first := slices.IndexFunc(blocks, func(b block) bool { return b.Kind == prose })
	if first < 0 {
		return description{More: blocks}
	}
	opening := blocks[first].Text
	if len(opening) > longestLead {
		sentence, _, found := strings.Cut(opening, ". ")
		if found && len(sentence) < longestLead {
			return description{Lead: sentence + ".", More: blocks}
		}
		return description{More: blocks}
	}
	if first == 0 {
		return description{Lead: opening, More: blocks[1:]}
	}
	return description{Lead: opening, More: blocks}
}

// markdown is the source that a parsed node points into.
type markdown []byte

func (m markdown) blocks(parent ast.Node) (blocks []block) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if first := node.FirstChild(); first != nil && first.Type() == ast.TypeBlock { // a list or a quotation
			blocks = append(blocks, m.blocks(node)...)
		} else if b := m.block(node); b.Text != "" {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func (m markdown) block(node ast.Node) block {
	lines := string(node.Lines().Value(m))
	if html, isHTML := node.(*ast.HTMLBlock); isHTML && html.HasClosure() {
		lines += string(html.ClosureLine.Value(m))
	}
	words := strings.TrimSpace(m.words(node))
	switch isTable := strings.HasPrefix(lines, "|"); {
	case node.IsRaw() || isTable:
		return block{verbatim, strings.TrimRight(lines, "\n")}
	case node.Kind() == ast.KindHeading:
		return block{subtitle, words}
	case node.Parent().Kind() == ast.KindListItem && node.PreviousSibling() == nil:
		return block{listItem, words}
	}
	return block{prose, words}
}

func (m markdown) words(parent ast.Node) string {
	var words strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		words.WriteString(m.inline(node))
	}
	return words.String()
}

func (m markdown) inline(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Text:
		value := node.Value(m)
		if !node.IsRaw() {
			value = util.UnescapePunctuations(util.ResolveNumericReferences(util.ResolveEntityNames(value)))
		}
		if node.SoftLineBreak() || node.HardLineBreak() {
			return string(value) + " "
		}
		return string(value)
	case *ast.RawHTML:
		return string(node.Segments.Value(m))
	case *ast.AutoLink:
		return string(node.Label(m))
	case *ast.Image: // usually a logo or a badge, whose label says nothing here
		return ""
	case *ast.Link:
		label, address := m.words(node), string(node.Destination)
		if label != "" && label != address && strings.HasPrefix(address, "http") {
			return label + " (" + address + ")"
		}
		return label
	}
	return m.words(node)
}
