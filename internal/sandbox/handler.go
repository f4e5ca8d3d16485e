package sandbox

import (
	"errors"

	"prices-api/config/names"
	"prices-api/internal/assembly"
	"prices-api/internal/lambda/sample"
	"prices-api/internal/sandbox/gateway"
)

// newHandler returns what answers the user's routes.
func (s *Sandbox) newHandler(f host, handlerURL string) (gateway.Handler, error) {
	switch {
	case handlerURL != "":
		return forwardTo(handlerURL)
	case f.function.Resource.Program() == names.Sample:
		return sample.Handle, nil
	}
	return nil, errors.New("it is your own handler, which the sandbox cannot run\n" +
		"  start it as an HTTP server and pass --handler-url (with make, HANDLER_URL=http://127.0.0.1:PORT)")
}

func (s *Sandbox) servesRoutes(function *assembly.Function) bool {
	for _, method := range s.Door.Methods {
		if s.Door.FunctionAt(method.Integration.URI) == function {
			return true
		}
	}
	return false
}
