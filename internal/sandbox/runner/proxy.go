package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/aws/aws-lambda-go/events"
)

// Handle invokes the function as a gateway's proxy integration does.
func (r *Runner) Handle(
	_ context.Context,
	event events.APIGatewayProxyRequest,
) (events.APIGatewayProxyResponse, error) {
	sent := wireEvent{APIGatewayProxyRequest: event, IsBase64Encoded: event.IsBase64Encoded}
	if event.Body != "" {
		sent.Body = &event.Body
	}
	payload, err := json.Marshal(sent)
	if err == nil {
		payload, err = r.Invoke(payload)
	}
	if err != nil {
		return events.APIGatewayProxyResponse{}, err
	}
	return readReply(payload)
}

// A wireEvent overrides the two fields that Go's type spells unlike AWS.
type wireEvent struct {
	events.APIGatewayProxyRequest
	Body            *string `json:"body"`
	IsBase64Encoded bool    `json:"isBase64Encoded"`
}

// A wireReply takes a number or a boolean in a header, as the gateway does.
type wireReply struct {
	StatusCode        json.Number         `json:"statusCode"`
	Headers           map[string]scalar   `json:"headers"`
	MultiValueHeaders map[string][]scalar `json:"multiValueHeaders"`
	Body              string              `json:"body"`
	IsBase64Encoded   bool                `json:"isBase64Encoded"`
}

type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	if bytes.ContainsAny(text[:1], `"[{n`) {
		return json.Unmarshal(text, (*string)(s))
	}
	*s = scalar(text)
	return nil
}

// readReply refuses what the gateway answers with a 502, a field that it does not know included.
func readReply(payload []byte) (reply events.APIGatewayProxyResponse, err error) {
	var wire wireReply
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&wire); err == nil {
		if reply.StatusCode, err = strconv.Atoi(wire.StatusCode.String()); err != nil {
			err = errors.New("it has no statusCode")
		}
	}
	if err != nil {
		return reply, fmt.Errorf("its reply is not {statusCode, headers, body as text}: %w", err)
	}
	reply.Body, reply.IsBase64Encoded = wire.Body, wire.IsBase64Encoded
	reply.Headers, reply.MultiValueHeaders = map[string]string{}, map[string][]string{}
	for name, value := range wire.Headers {
		reply.Headers[name] = string(value)
	}
	for name, values := range wire.MultiValueHeaders {
		for _, value := range values {
			reply.MultiValueHeaders[name] = append(reply.MultiValueHeaders[name], string(value))
		}
	}
	return reply, nil
}
