package names

// What our own functions run on, and the handler unless it says otherwise.
const (
	ProvidedRuntime = "provided.al2023"
	ARM64           = "arm64"
)

// HandlerSecretsMetadata lists, on the handler in a template, the secrets that it was granted.
const HandlerSecretsMetadata = "prices:secrets"

// HandlerSourceMetadata holds, on the handler in a template, apiHandlerCode as it was written.
const HandlerSourceMetadata = "prices:source"
