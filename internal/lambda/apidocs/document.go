package apidocs

import (
	"encoding/json"
	"os"
	"path/filepath"
	"sync"

	"prices-api/config/names"
)

// A document is one deploy's OpenAPI document. As it is packed, its server is the stage.
type document struct {
	onStage  string
	onDomain func() (string, error)
}

func openDocument(taskRoot string) (*document, error) {
	packed, err := os.ReadFile(filepath.Join(taskRoot, names.PublishedFile))
	if err != nil {
		return nil, err
	}
	return &document{
		onStage:  string(packed),
		onDomain: sync.OnceValues(func() (string, error) { return servedFromRoot(packed) }),
	}, nil
}

// at returns the document with a server that is right for the host that was called.
func (d *document) at(url names.URL) (string, error) {
	if url.Base == "" {
		return d.onDomain()
	}
	return d.onStage, nil
}

func servedFromRoot(packed []byte) (string, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(packed, &fields); err != nil {
		return "", err
	}
	fields["servers"] = json.RawMessage(`[{"url":"/"}]`)
	text, err := json.Marshal(fields)
	return string(text), err
}
