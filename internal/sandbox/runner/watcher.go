package runner

import (
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// sources are the files that a version is made from.
type sources struct {
	tree  string   // a folder, with everything below it
	files []string // a folder among these changes when a file is added to it
}

// goSources lists the files of a package, and of each package that it uses which the developer can edit.
func goSources(dir string) sources {
	const format = `{{if and .Module (or .Module.Main .Module.Replace)}}{{$dir := .Dir}}{{$dir}}
{{.Module.GoMod}}
{{range .GoFiles}}{{$dir}}/{{.}}
{{end}}{{range .InvalidGoFiles}}{{$dir}}/{{.}}
{{end}}{{range .EmbedFiles}}{{$dir}}/{{.}}
{{end}}{{end}}`
	list := exec.Command("go", "list", "-e", "-deps", "-buildvcs=false", "-tags=lambda.norpc", "-f", format, ".")
	list.Dir = dir
	output, _ := list.Output() // the build that follows reports any fault
	return sources{tree: dir, files: strings.Split(string(output), "\n")}
}

// A watcher looks at the sources when a call arrives, so that the first call after an edit gets the new code.
type watcher struct {
	sources  sources
	digest   uint64
	nextLook time.Time
}

func (w *watcher) watch(these sources) {
	w.sources = these
	w.digest = w.look()
}

func (w *watcher) changed() bool { return !time.Now().Before(w.nextLook) && w.look() != w.digest }

var seed = maphash.MakeSeed()

func (w *watcher) look() uint64 {
	start := time.Now()
	var digest maphash.Hash
	digest.SetSeed(seed)
	files := 0
	add := func(path string) {
		files++
		if info, err := os.Stat(path); err == nil {
			_, _ = fmt.Fprintln(&digest, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	for _, file := range w.sources.files {
		add(file)
	}
	if w.sources.tree != "" {
		walk(w.sources.tree, add)
	}
	// Under load, looking at a large tree must not take most of the time.
	const largeTree = 500
	if files > largeTree {
		w.nextLook = time.Now().Add(min(4*time.Since(start), time.Second/2))
	}
	return digest.Sum64()
}

// walk visits each file, through links too, as an upload does.
func walk(dir string, visit func(path string)) {
	entries, _ := os.ReadDir(dir) // it may have just gone
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.Name() == ".git":
		case entry.Name() == nodeModules:
			visit(path) // an install changes the folder itself
			walkLinkedPackages(path, visit)
		case entry.IsDir() || isLinkedFolder(path, entry):
			walk(path, visit)
		default:
			visit(path)
		}
	}
}

// walkLinkedPackages visits the files of a workspace's own packages, which people edit in place.
func walkLinkedPackages(dir string, visit func(path string)) {
	entries, _ := os.ReadDir(dir) // it may have just gone
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if strings.HasPrefix(entry.Name(), "@") {
			walkLinkedPackages(path, visit)
		} else if isLinkedFolder(path, entry) && !isInstalled(path) {
			walk(path, visit)
		}
	}
}

func isLinkedFolder(path string, entry fs.DirEntry) bool {
	if entry.Type() != fs.ModeSymlink {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// isInstalled tells a package manager's link into its store from a link to someone's sources.
func isInstalled(link string) bool {
	target, _ := filepath.EvalSymlinks(link) // it has just been followed
	return strings.Contains(target, nodeModules)
}
