package lambdacode

import (
	"archive/zip"
	"bytes"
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

	"prices-api/config"
	"prices-api/config/names"
	"prices-api/internal/yamlfile"
)

// A Kind is the form that a user's handler comes in.
type Kind int

// The kinds of handler.
const (
	GoPackage Kind = iota + 1
	PrebuiltFolder
	PrebuiltZip
)

// An inspection collects what may stop a handler from starting, but is not sure to.
type inspection struct{ doubts []string }

// Check refuses a handler that Lambda could not run. It is a config.Check.
func Check(env *config.Env, file *yamlfile.File) {
	if env.HandlerPath == "" {
		return
	}
	var found inspection
	if _, fix, err := found.inspect(env.HandlerPath); err != nil {
		file.FieldErrorf("apiHandlerCode", "is %s, but %v", yamlfile.Quote(env.Settings.Handler.Code), err).Fix = fix
	}
	for _, doubt := range found.doubts {
		env.Notices = append(env.Notices, env.Name+": "+doubt)
	}
}

// KindOf says what form the user's own handler comes in.
func KindOf(env *config.Env) (Kind, error) {
	kind, _, err := new(inspection).inspect(env.HandlerPath)
	return kind, err
}

const bootstrapFix = "build for Linux on arm64, with an executable called bootstrap at the top of the folder or zip"

func (i *inspection) inspect(path string) (kind Kind, fix string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return kind, "build it first, or correct the path; it is relative to the folder of cdk.json", fmt.Errorf(
			"%s does not exist",
			yamlfile.Quote(path),
		)
	}
	if !info.IsDir() {
		return PrebuiltZip, bootstrapFix, i.inspectZip(path)
	}
	// Source wins over a bootstrap beside it, which could be stale.
	target := build.Default
	target.GOOS, target.GOARCH = "linux", "arm64"
	_, noBootstrap := os.Stat(filepath.Join(path, names.Bootstrap))
	switch pkg, _ := target.ImportDir(path, 0); {
	case pkg.IsCommand():
		return GoPackage, "", nil
	case pkg.Name != "" && noBootstrap != nil:
		return kind, "name the package that holds func main", fmt.Errorf("that is package %s, not main", pkg.Name)
	}
	return PrebuiltFolder, bootstrapFix, i.inspectBootstrap(os.DirFS(path))
}

func (i *inspection) inspectZip(path string) error {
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
		if file.Name == names.Bootstrap && file.CreatorVersion>>8 == madeOnUnix && file.Mode()&0o111 == 0 {
			return errors.New("its bootstrap is not executable")
		}
	}
	return i.inspectBootstrap(archive)
}

// foreignMagic begins the executables of Windows and macOS.
var foreignMagic = []string{"MZ", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe"}

func (i *inspection) inspectBootstrap(code fs.FS) error {
	file, err := code.Open(names.Bootstrap)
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
		i.doubts = append(
			i.doubts,
			"the handler's bootstrap is neither a Linux binary nor a #! script, so Lambda may not start it",
		)
	}
	return nil
}
