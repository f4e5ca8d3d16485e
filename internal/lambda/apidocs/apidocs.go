// Package apidocs serves the OpenAPI document that synth put in the function's package.
package apidocs

import (
	"context"
	"net/http"
	"os"
	"path/filepath"

	"github.com/aws/aws-lambda-go/events"

	"prices-api/config/limits"
	"prices-api/config/names"
)

// Docs is one deploy's document.
type Docs struct{ body string }

// Open reads the document from the folder that the function was unpacked in.
func Open(taskRoot string) (Docs, error) {
	body, err := os.ReadFile(filepath.Join(taskRoot, names.PublishedFile))
	return Docs{string(body)}, err
}

// Handle answers one request.
func (d Docs) Handle(context.Context, events.APIGatewayProxyRequest) (events.APIGatewayProxyResponse, error) {
	return events.APIGatewayProxyResponse{
		StatusCode: http.StatusOK,
		Headers: map[string]string{
			"Content-Type":             "application/json",
			"Cache-Control":            "no-cache", // or browsers would keep old limits after a deploy
			limits.AllowAnyOrigin.Name: limits.AllowAnyOrigin.Value,
		},
		Body: d.body,
	}, nil
}
