package sandbox

import (
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"

	"prices-api/config/names"
	"prices-api/internal/assembly"
	"prices-api/internal/lambda/apidocs"
	"prices-api/internal/lambda/authorizer"
	"prices-api/internal/lambda/portal"
	"prices-api/internal/lambda/sample"
	"prices-api/internal/sandbox/gateway"
)

// loadFunctions runs our real function code in this process, with the environment that its template gives it.
func (s *Sandbox) loadFunctions(parts *gateway.Parts, handlerURL string, logs io.Writer) (err error) {
	parts.Handlers, parts.Authorizers = map[string]gateway.Handler{}, map[string]gateway.Authorizer{}
	for name, function := range s.Door.Functions {
		cfg := s.Cloud.Config(s.Access.AWSEndpoint, name)
		getenv := func(variable string) string { return function.Environment.Variables[variable] }
		log := slog.New(slog.NewTextHandler(logs, nil)).With("function", name)

		switch program := function.Resource.Program(); {
		case program == names.Authorizer:
			parts.Authorizers[name] = authorizer.New(cfg, getenv, log, s.Clock.Now).Handle
		case program == names.APIDocs:
			var docs apidocs.Docs
			docs, err = apidocs.Open(
				filepath.Join(s.Door.Env.Dir, "asset."+filepath.Base(strings.TrimSuffix(function.Code.S3Key, ".zip"))),
			)
			parts.Handlers[name] = docs.Handle
		case program == names.Portal:
			var p *portal.Portal
			p, err = portal.New(cfg, getenv, s.discordURL, log, s.Clock.Now)
			parts.Handlers[name] = p.Handle
		case !s.servesRoutes(function):
		case handlerURL != "":
			parts.Handlers[name], err = forwardTo(handlerURL)
		case program == names.Sample:
			parts.Handlers[name] = sample.Handle
		default:
			return fmt.Errorf("%s is your own handler, which the sandbox cannot run\n"+
				"  start it as an HTTP server and pass --handler-url (with make, HANDLER_URL=http://127.0.0.1:PORT)", name)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (s *Sandbox) servesRoutes(function *assembly.Function) bool {
	for _, method := range s.Door.Methods {
		if s.Door.FunctionAt(method.Integration.URI) == function {
			return true
		}
	}
	return false
}
