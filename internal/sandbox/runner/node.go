package runner

import (
	"errors"
	"os"
	"path/filepath"
)

const nodeModules = "node_modules"

// copyForNode lays a folder out as it is uploaded. In place, Node would also read the package.json and the
// node_modules of every folder above it. The folder's own packages are linked, since they can be very many.
func copyForNode(from, to string) error {
	info, err := os.Stat(from) // an upload follows links too
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil // a link to nothing, or a file that a build has just removed
	case err != nil:
		return err
	case !info.IsDir():
		contents, err := os.ReadFile(from)
		return errors.Join(err, os.WriteFile(to, contents, info.Mode()))
	case info.Name() == nodeModules:
		return os.Symlink(from, to)
	}
	entries, err := os.ReadDir(from)
	err = errors.Join(err, os.Mkdir(to, 0o755))
	for _, entry := range entries {
		if err == nil && entry.Name() != ".git" {
			err = copyForNode(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
		}
	}
	return err
}

// supplySDK puts the nearest AWS SDK above the source where Node will find it, since Lambda brings one.
func supplySDK(source, scratch string) error {
	const scope = nodeModules + "/@aws-sdk"
	for dir := source; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		sdk := filepath.Join(filepath.Dir(dir), scope)
		if _, err := os.Stat(sdk); err == nil {
			err = os.Mkdir(filepath.Join(scratch, nodeModules), 0o755)
			return errors.Join(err, os.Symlink(sdk, filepath.Join(scratch, scope)))
		}
	}
	return nil
}
