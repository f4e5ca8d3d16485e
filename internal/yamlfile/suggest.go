package yamlfile

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Close returns the candidate that name most likely misspells or shortens, or "" if none is close.
func Close(name string, candidates []string) (closest string) {
	const shortestPart = 5
	name = simplify(name[:min(len(name), 200)])
	fewest := min(len(name)/3, 2+len(name)/10) + 1
	var containing []string
	for _, candidate := range candidates {
		if edits := levenshtein.ComputeDistance(name, simplify(candidate)); edits < fewest {
			closest, fewest = candidate, edits
		}
		if len(name) >= shortestPart && strings.Contains(simplify(candidate), name) {
			containing = append(containing, candidate)
		}
	}
	if closest == "" && len(containing) == 1 {
		return containing[0]
	}
	return closest
}

var separators = strings.NewReplacer("_", "", "-", "")

func simplify(name string) string { return separators.Replace(strings.ToLower(name)) }
