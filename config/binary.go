package config

import "slices"

// BinaryMediaTypes lists the types that the gateway carries as bytes. Naming the document's own would not
// do: the gateway goes by the first type in Accept, which for a browser or curl is never the reply's.
func (e *Env) BinaryMediaTypes() []string {
	if e.Settings.BinaryMediaTypes != nil {
		return e.Settings.BinaryMediaTypes
	}
	if slices.ContainsFunc(e.operations, func(op Operation) bool { return e.api.CarriesBytes(op.source) }) {
		return []string{"*/*"}
	}
	return nil
}
