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
)

func (b *Build) bundle(env *config.Env, program config.Program, binaries string) (Bundle, error) {
	folder := filepath.Join(b.scratch, env.Function(program))
	binary := filepath.Join(binaries, string(program))
	var document []byte
	var err error
	switch {
	case program == config.APIDocs:
		document, err = env.PublishedDocument()
	case program == config.Custom && env.Handler.Kind == config.GoPackage:
		// It is named for its package, so that two synths at once cannot take each other's.
		binary = filepath.Join(binaries, fmt.Sprintf("handler-%.8x", sha256.Sum256([]byte(env.Handler.Path))))
		err = b.goBuild(env.Handler.Path, binary, ".")
	case program == config.Custom:
		return prebuilt(env.Handler, folder)
	}
	if err != nil {
		return Bundle{}, err
	}
	return pack(folder, binary, document)
}

// pack makes a bundle of a binary and, if there is one, the published document.
func pack(folder, binary string, document []byte) (Bundle, error) {
	code, err := os.Open(binary)
	if err != nil {
		return Bundle{}, err
	}
	defer code.Close()
	hash := sha256.New()
	err = errors.Join(os.Mkdir(folder, 0o755), install(filepath.Join(folder, config.Bootstrap), io.TeeReader(code, hash)))
	if document != nil {
		err = errors.Join(err, install(filepath.Join(folder, config.PublishedFile), io.TeeReader(bytes.NewReader(document), hash)))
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
func prebuilt(handler config.Handler, folder string) (Bundle, error) {
	if handler.Kind == config.PrebuiltZip {
		return Bundle{Path: handler.Path}, nil
	}
	info, err := os.Stat(filepath.Join(handler.Path, config.Bootstrap))
	if err != nil || info.Mode()&0o555 == 0o555 {
		return Bundle{Path: handler.Path}, err
	}
	if err := os.CopyFS(folder, os.DirFS(handler.Path)); err != nil {
		return Bundle{}, err
	}
	return Bundle{Path: folder}, os.Chmod(filepath.Join(folder, config.Bootstrap), 0o755)
}
