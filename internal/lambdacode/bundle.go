package lambdacode

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"prices-api/config"
	"prices-api/config/names"
)

func (b *Build) bundle(env *config.Env, program names.Program, binaries string) (Bundle, error) {
	folder := filepath.Join(b.scratch, env.Names.Function(program))
	binary := filepath.Join(binaries, string(program))
	switch program {
	case names.Custom:
		return b.bundleHandler(env, folder, binaries)
	case names.APIDocs:
		document, err := env.PublishedDocument()
		if err != nil {
			return Bundle{}, err
		}
		return pack(folder, binary, document)
	}
	return pack(folder, binary, nil)
}

func (b *Build) bundleHandler(env *config.Env, folder, binaries string) (Bundle, error) {
	kind, err := KindOf(env)
	switch {
	case err != nil:
		return Bundle{}, err
	case kind == PrebuiltZip:
		return Bundle{Path: env.HandlerPath}, nil
	case kind == PrebuiltFolder:
		return prebuilt(env.HandlerPath, folder)
	}
	// It is named for its package, so that two synths at once cannot take each other's.
	binary := filepath.Join(binaries, fmt.Sprintf("handler-%.8x", sha256.Sum256([]byte(env.HandlerPath))))
	if err := b.goBuild(env.HandlerPath, binary, "."); err != nil {
		return Bundle{}, err
	}
	return pack(folder, binary, nil)
}

// pack makes a bundle of a binary and, if there is one, the published document.
func pack(folder, binary string, document []byte) (Bundle, error) {
	code, err := os.Open(binary)
	if err != nil {
		return Bundle{}, err
	}
	defer code.Close()
	hash := sha256.New()
	err = errors.Join(
		os.Mkdir(folder, 0o755),
		install(filepath.Join(folder, names.Bootstrap), io.TeeReader(code, hash)),
	)
	if document != nil {
		err = errors.Join(
			err,
			install(filepath.Join(folder, names.PublishedFile), io.TeeReader(bytes.NewReader(document), hash)),
		)
	}
	return Bundle{Path: folder, Hash: fmt.Sprintf("%x", hash.Sum(nil))}, err
}

// install sets the mode outright: Lambda runs as another user, so a strict umask would lock it out.
func install(path string, contents io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	return errors.Join(err, file.Chmod(0o755), file.Close())
}

// prebuilt uses the user's code where it is, unless its bootstrap has lost the executable bit,
// as files do on their way through CI artifacts. Then a copy gets it back.
func prebuilt(code, folder string) (Bundle, error) {
	info, err := os.Stat(filepath.Join(code, names.Bootstrap))
	if err != nil || info.Mode()&0o555 == 0o555 {
		return Bundle{Path: code}, err
	}
	if err := os.CopyFS(folder, os.DirFS(code)); err != nil {
		return Bundle{}, err
	}
	return Bundle{Path: folder}, os.Chmod(filepath.Join(folder, names.Bootstrap), 0o755)
}
