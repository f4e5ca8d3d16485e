package sandbox

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-lambda-go/events"

	"prices-api/internal/sandbox/gateway"
)

// forwardTo turns each event back into an HTTP request to the user's backend.
func forwardTo(backend string) (gateway.Handler, error) {
	if base, err := url.Parse(
		backend,
	); err != nil || (base.Scheme != "http" && base.Scheme != "https") ||
		base.Host == "" {
		return nil, fmt.Errorf("--handler-url is %q\n  give a URL such as http://127.0.0.1:3000", backend)
	}
	// A bare transport follows no redirect and uses no proxy, so keys and tokens go only to the backend.
	transport := &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
	return func(ctx context.Context, event events.APIGatewayProxyRequest) (reply events.APIGatewayProxyResponse, err error) {
		request, err := http.NewRequestWithContext(
			ctx,
			event.HTTPMethod,
			strings.TrimSuffix(backend, "/")+event.Path,
			strings.NewReader(event.Body),
		)
		if err != nil {
			return reply, err
		}
		request.URL.RawQuery, request.Header = url.Values(event.MultiValueQueryStringParameters).
			Encode(),
			event.MultiValueHeaders
		response, err := transport.RoundTrip(request)
		if err != nil {
			return reply, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, gateway.MaxBody))
		return events.APIGatewayProxyResponse{
			StatusCode:        response.StatusCode,
			MultiValueHeaders: response.Header,
			Body:              string(body),
		}, err
	}, nil
}
