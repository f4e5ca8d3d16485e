package lambdacode

import (
	"crypto/sha256"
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
		binary = filepath.Join(binaries, env.Function(program))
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
	bootstrap := filepath.Join(folder, config.Bootstrap)
	if err := os.Mkdir(folder, 0o755); err != nil {
		return Bundle{}, err
	}
	// A hard link pins these very bytes without copying them.
	if err := os.Link(binary, bootstrap); err != nil {
		return Bundle{}, err
	}
	if document != nil {
		if err := os.WriteFile(filepath.Join(folder, config.PublishedFile), document, 0o644); err != nil {
			return Bundle{}, err
		}
	}
	file, err := os.Open(bootstrap)
	if err != nil {
		return Bundle{}, err
	}
	defer file.Close()
	hash := sha256.New()
	hash.Write(document)
	_, err = io.Copy(hash, file)
	return Bundle{Path: folder, Hash: fmt.Sprintf("%x", hash.Sum(nil))}, err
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
