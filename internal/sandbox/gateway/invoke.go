package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"prices-api/config/names"
)

// MaxBody is Lambda's limit on an event, and on a reply.
const MaxBody = 6 << 20

func (g *Gateway) invoke(r *request) (answer *reply, outcome string) {
	function := r.method.function
	name := function.Resource.PhysicalID()
	body, err := io.ReadAll(io.LimitReader(r.http.Body, MaxBody+1))
	event := g.event(r, body)
	if err != nil || len(event.Body) > MaxBody {
		return g.refusals[tooLarge], "refused: the body is too large"
	}

	running := r.method.running.Add(1)
	defer r.method.running.Add(-1)
	if most := function.ReservedConcurrentExecutions; most != nil && running > int64(*most) {
		return g.refusals[misconfigured], "refused by the reserved concurrency of " + name
	}

	const lambdaDefaultTimeout = 3
	timeout := time.Duration(cmp.Or(function.Timeout, lambdaDefaultTimeout)) * time.Second
	// Lambda goes on when the caller hangs up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.http.Context()), timeout)
	defer cancel()
	response, err := g.parts.Handlers[name](ctx, event)
	if err == nil {
		answer, err = toReply(response, g.isBinary(r.http.Header.Get("Accept")))
	}
	if err != nil {
		return g.refusals[functionFailure], fmt.Sprintf("failed in %s: %v", name, err)
	}
	r.answered = true
	if response.IsBase64Encoded && answer.body == response.Body && answer.body != "" {
		return answer, "answered by " + name + ", as base64 text: apiGatewayBinaryMediaTypes lacks the first type in Accept"
	}
	return answer, "answered by " + name
}

func (g *Gateway) event(r *request, body []byte) events.APIGatewayProxyRequest {
	header := r.http.Header.Clone()
	header.Del(AddressHeader)
	header.Set("Host", r.http.Host)
	header.Set("X-Forwarded-For", r.address)
	header.Set("X-Forwarded-Proto", "http")
	event := events.APIGatewayProxyRequest{
		Resource: r.method.deployed.Path, Path: r.path, HTTPMethod: r.http.Method,
		Headers: lastValues(header), MultiValueHeaders: header,
		RequestContext: events.APIGatewayProxyRequestContext{
			AccountID:        g.door.Stage.Resource.Stack.AccountID(),
			APIID:            g.door.Stage.RestAPIID,
			Stage:            g.door.Stage.StageName,
			DomainName:       r.http.Host,
			Path:             r.http.URL.EscapedPath(),
			ResourcePath:     r.method.deployed.Path,
			HTTPMethod:       r.http.Method,
			Protocol:         r.http.Proto,
			RequestID:        rand.Text(),
			RequestTimeEpoch: g.parts.Now().UnixMilli(),
			Identity: events.APIGatewayRequestIdentity{
				SourceIP:  r.address,
				UserAgent: r.http.UserAgent(),
				APIKeyID:  r.keyID,
			},
		},
	}
	event.Body, event.IsBase64Encoded = g.eventBody(r, body)
	// AWS sends null, not an empty object, for each of these.
	if query := r.http.URL.Query(); len(query) > 0 {
		event.QueryStringParameters, event.MultiValueQueryStringParameters = lastValues(query), query
	}
	if len(r.variables) > 0 {
		event.PathParameters = r.variables
	}
	if r.keyID != "" {
		event.RequestContext.Identity.APIKey = r.http.Header.Get(names.KeyHeader)
	}
	if r.principal != "" {
		event.RequestContext.Authorizer = map[string]any{"principalId": r.principal}
	}
	return event
}

func lastValues(all map[string][]string) map[string]string {
	last := make(map[string]string, len(all))
	for name, values := range all {
		last[name] = values[len(values)-1]
	}
	return last
}

func toReply(response events.APIGatewayProxyResponse, acceptsBytes bool) (*reply, error) {
	if response.StatusCode < 200 || response.StatusCode > 599 {
		return nil, fmt.Errorf("it returned the status %d", response.StatusCode)
	}
	answer := &reply{response.StatusCode, jsonHeader(), asText(response.Body)}
	for name, value := range response.Headers {
		answer.header.Set(name, value)
	}
	for name, values := range response.MultiValueHeaders {
		answer.header[http.CanonicalHeaderKey(name)] = values
	}
	if response.Body != "" {
		answer.header.Del("Content-Length") // the gateway counts what it sends
	}
	if response.IsBase64Encoded && acceptsBytes {
		body, err := base64.StdEncoding.DecodeString(response.Body)
		answer.body = string(body)
		return answer, err
	}
	return answer, nil
}
