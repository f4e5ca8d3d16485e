package names

// SignInSecret holds the client id and secret of a provider, such as github.
func (n Env) SignInSecret(provider string) string { return n.secret(provider) }
