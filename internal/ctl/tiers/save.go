package tiers

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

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

func (m *Manager) save() error { return m.Registry.Write(m.Deployed.Config.RegistryPath()) }
