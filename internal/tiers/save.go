package tiers

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
	"go.yaml.in/yaml/v3"

	"prices-api/config"
)

// Lock keeps two commands from overwriting each other's records. The system releases it if the command is killed.
func Lock(env *config.Env) (unlock func(), err error) {
	path, err := filepath.Abs(env.RegistryPath())
	if err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("pricesctl-%.8x.lock", sha256.Sum256([]byte(path)))))
	if locked, err := lock.TryLock(); err != nil || !locked {
		return nil, cmp.Or(err, fmt.Errorf("another pricesctl is changing %s\n  wait for it to finish", env.Name))
	}
	return func() { _ = lock.Close() }, nil
}

// save replaces the registry in one step, keeping the comments that people added to it.
func (m *Manager) save() error {
	var now, before yaml.Node
	if err := now.Encode(m.Registry); err != nil {
		return err
	}
	document := &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{&now}}
	path := m.RegistryPath()
	if text, err := os.ReadFile(path); err == nil && yaml.Unmarshal(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), &before) == nil {
		copyComments(&before, document)
	} else {
		document.HeadComment = "Written by pricesctl. Commit it: it holds no secrets. Comments that you add are kept."
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(document), encoder.Close(), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	return maybe.WriteFile(path, text.Bytes(), 0o644)
}

func copyComments(from, to *yaml.Node) {
	to.HeadComment, to.LineComment, to.FootComment = from.HeadComment, from.LineComment, from.FootComment
	if from.Kind != to.Kind {
		return
	}
	step := 1
	if to.Kind == yaml.MappingNode {
		step = 2 // a key and its value
	}
	sources := map[string][]*yaml.Node{}
	for i := 0; i < len(from.Content); i += step {
		sources[identity(from.Content[i])] = from.Content[i : i+step]
	}
	for i := 0; i < len(to.Content); i += step {
		for j, source := range sources[identity(to.Content[i])] {
			copyComments(source, to.Content[i+j])
		}
	}
}

// identity matches a map's key by its text, and a key record by its name.
func identity(node *yaml.Node) string {
	var record struct{ Name string }
	if node.Kind == yaml.MappingNode && node.Decode(&record) == nil {
		return record.Name
	}
	return node.Value
}
