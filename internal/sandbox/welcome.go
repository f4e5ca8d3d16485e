package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"prices-api/config/names"
	"prices-api/config/routing"
	"prices-api/internal/assembly"
)

// Welcome prints what a newcomer needs. The key and token exist only in this process.
func (s *Sandbox) Welcome(w io.Writer) {
	keyed := s.example(func(m *assembly.Method) bool { return m.APIKeyRequired })
	third := "curl -i " + s.Access.URL + routing.DocsPath
	if internal := s.example((*assembly.Method).IsAuthorized); internal != "" {
		third = fmt.Sprintf("curl -i -H '%s: %s' %s", names.TokenHeader, s.Access.InternalToken, internal)
	}
	keyed = cmp.Or(keyed, s.Access.URL+routing.HealthPath)
	fmt.Fprintf(w, `The %[1]s front door is running. Ctrl-C stops it.

  URL             %[2]s
  API key         %[3]s
  Internal token  %[4]s
  Portal          %[2]s%[5]s

Try a keyed call, enough of them to be limited, and another route:

  curl -i -H '%[6]s: %[3]s' %[7]s
  for i in $(seq 10); do curl -so /dev/null -w '%%{http_code} ' -H '%[6]s: %[3]s' %[7]s; done
  %[8]s

For pricesctl or the aws CLI:

  export AWS_ENDPOINT_URL=%[9]s AWS_REGION=%[10]s AWS_ACCESS_KEY_ID=sandbox AWS_SECRET_ACCESS_KEY=sandbox

`, s.Door.Env.Name, s.Access.URL, s.Access.APIKey, s.Access.InternalToken, routing.PortalPath, names.KeyHeader, keyed, third, s.Access.AWSEndpoint, s.Door.Stage.Resource.Stack.Region)
}

// PrintJSON prints Access on one line.
func (s *Sandbox) PrintJSON(w io.Writer) error { return json.NewEncoder(w).Encode(s.Access) }

// example returns the URL of a wanted GET route, preferring one with no variable to fill in.
func (s *Sandbox) example(wanted func(*assembly.Method) bool) (url string) {
	for _, m := range s.Door.Methods {
		if m.HTTPMethod != http.MethodGet || !wanted(m) {
			continue
		}
		if !strings.Contains(m.Path, "{") {
			return s.Access.URL + m.Path
		}
		url = cmp.Or(url, s.Access.URL+routing.FillVariables(m.Path))
	}
	return url
}
