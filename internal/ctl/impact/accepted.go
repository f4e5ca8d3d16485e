package impact

import (
	"maps"
	"slices"
	"strings"

	"prices-api/internal/assembly"
	"prices-api/internal/yamlfile"
)

// ReadAccepted returns the ids, in a file of `id: reason` lines, that concern these environments.
func ReadAccepted(path string, envs []*assembly.Env) ([]string, error) {
	var reasons map[string]string
	file := yamlfile.Read(path)
	file.Decode(&reasons)
	for _, p := range file.Problems {
		if p.Field != "" {
			p.Fixf("write one `id: why this harm is meant` on each line")
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(reasons)), func(id string) bool {
		return !slices.ContainsFunc(envs, func(env *assembly.Env) bool { return strings.HasPrefix(id, env.Name+":") })
	}), file.Problems.Err()
}
