package config

import (
	"archive/zip"
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"go/build"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"prices-api/internal/yamlfile"
)

// Bootstrap is the file that Lambda's provided runtime starts.
const Bootstrap = "bootstrap"

const samplePackage = "cmd/sample"

// A HandlerKind is the form that the handler's code comes in.
type HandlerKind int

// The kinds of handler.
const (
	SampleHandler HandlerKind = iota
	GoPackage
	PrebuiltFolder
	PrebuiltZip
)

// A Handler is the code behind the user's routes.
type Handler struct {
	Kind HandlerKind
	Path string // absolute; empty for the sample
}

const bootstrapFix = "build for Linux on arm64, with an executable called bootstrap at the top of the folder or zip"

func (e *Env) findHandler(file *yamlfile.File) {
	if e.HandlerCode == "" {
		return
	}
	root := cmp.Or(ProjectRoot(e.dir), ProjectRoot("."))
	path := e.HandlerCode
	if !filepath.IsAbs(path) {
		path, _ = filepath.Abs(filepath.Join(root, path))
	}
	if sample, _ := filepath.Abs(filepath.Join(root, samplePackage)); filepath.Clean(path) == sample {
		return
	}
	kind, fix, err := e.inspectHandler(path)
	if err != nil {
		file.FieldErrorf("apiHandlerCode", "is %s, but %v", yamlfile.Quote(e.HandlerCode), err).Fix = fix
	}
	e.Handler = Handler{Kind: kind, Path: path}
}

func (e *Env) inspectHandler(path string) (kind HandlerKind, fix string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return kind, "build it first, or correct the path; it is relative to the folder of cdk.json", fmt.Errorf("%s does not exist", yamlfile.Quote(path))
	}
	if !info.IsDir() {
		return PrebuiltZip, bootstrapFix, e.inspectZip(path)
	}
	// Source wins over a bootstrap beside it, which could be stale.
	target := build.Default
	target.GOOS, target.GOARCH = "linux", "arm64"
	switch pkg, _ := target.ImportDir(path, 0); {
	case pkg.IsCommand():
		return GoPackage, "", nil
	case pkg.Name != "" && !exists(filepath.Join(path, Bootstrap)):
		return kind, "name the package that holds func main", fmt.Errorf("that is package %s, not main", pkg.Name)
	}
	return PrebuiltFolder, bootstrapFix, e.inspectBootstrap(os.DirFS(path))
}

func (e *Env) inspectZip(path string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return errors.New("that is neither a folder nor a zip")
	}
	defer archive.Close()
	if filepath.Ext(path) != ".zip" {
		return errors.New("its name does not end in .zip")
	}
	const madeOnUnix = 3
	for _, file := range archive.File {
		if file.Name == Bootstrap && file.CreatorVersion>>8 == madeOnUnix && file.Mode()&0o111 == 0 {
			return errors.New("its bootstrap is not executable")
		}
	}
	return e.inspectBootstrap(archive)
}

// foreignMagic begins the executables of Windows and macOS.
var foreignMagic = []string{"MZ", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe"}

func (e *Env) inspectBootstrap(code fs.FS) error {
	file, err := code.Open(Bootstrap)
	if err != nil {
		return errors.New("it holds no bootstrap")
	}
	defer file.Close()
	const machineOffset = 18
	head, err := io.ReadAll(io.LimitReader(file, machineOffset+2))
	begins := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case err != nil || len(head) == 0:
		return errors.New("its bootstrap is empty or cannot be read")
	case begins(elf.ELFMAG) && len(head) > machineOffset+1:
		if machine := elf.Machine(binary.LittleEndian.Uint16(head[machineOffset:])); machine != elf.EM_AARCH64 {
			return fmt.Errorf("its bootstrap is built for the architecture %v, not arm64", machine)
		}
	case slices.ContainsFunc(foreignMagic, begins):
		return errors.New("its bootstrap is built for Windows or macOS, not Linux on arm64")
	case !begins("#!"):
		e.Notices = append(e.Notices, e.Name+": the handler's bootstrap is neither a Linux binary nor a #! script, so Lambda may not start it")
	}
	return nil
}
