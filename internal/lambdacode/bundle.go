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
	case names.Custom, names.Sample:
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
