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

// suggestField is stricter than Close. Fields share long prefixes, so two edits can make one word into another,
// as from apiHandlerRole to apiHandlerCode.
func suggestField(name string, fields []string) string {
	const shortestPart = 4
	typed := simplify(name[:min(len(name), 200)])
	var misspelt, containing []string
	for _, field := range fields {
		if !differsByAWord(typed, simplify(field)) {
			misspelt = append(misspelt, field)
		}
		if len(typed) >= shortestPart && strings.Contains(simplify(field), typed) {
			containing = append(containing, field)
		}
	}
	if len(containing) == 1 {
		return containing[0]
	}
	return Close(name, misspelt)
}

// differsByAWord reports whether two names differ in one short stretch, by more than a slip of one or two keys.
func differsByAWord(a, b string) bool {
	const longestWord = 5
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	isSlip := min(len(a), len(b)) == 0 || max(len(a), len(b)) <= 2
	return !isSlip && max(len(a), len(b)) <= longestWord
}
