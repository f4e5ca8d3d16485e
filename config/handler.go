package config

import (
	"cmp"
	"path/filepath"

	"prices-api/config/names"
)

// locateHandler goes by the path alone, so that it works before the handler is built.
func (e *Env) locateHandler() {
	if e.Settings.HandlerCode == "" {
		return
	}
	root := cmp.Or(ProjectRoot(e.dir), ProjectRoot("."))
	if path := absolute(root, e.Settings.HandlerCode); path != absolute(root, names.Sample.Package()) {
		e.HandlerPath = path
	}
}

func absolute(root, path string) string {
	if !filepath.IsAbs(path) {
		path, _ = filepath.Abs(filepath.Join(root, path)) // it fails only without a working directory
	}
	return filepath.Clean(path)
}

// HandlerProgram is the program behind the user's routes.
func (e *Env) HandlerProgram() names.Program {
	if e.HandlerPath == "" {
		return names.Sample
	}
	return names.Custom
}

// Programs lists everything that the environment runs, the handler first.
func (e *Env) Programs() []names.Program {
	return append([]names.Program{e.HandlerProgram()}, names.OwnPrograms...)
}
