package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"prices-api/internal/assembly"
)

// The gateway response types that the sandbox can give.
const (
	invalidKey        = "INVALID_API_KEY"
	throttled         = "THROTTLED"
	quotaExceeded     = "QUOTA_EXCEEDED"
	unknownRoute      = "MISSING_AUTHENTICATION_TOKEN"
	unauthorized      = "UNAUTHORIZED"
	accessDenied      = "ACCESS_DENIED"
	filtered          = "WAF_FILTERED"
	tooLarge          = "REQUEST_TOO_LARGE"
	unsupportedMedia  = "UNSUPPORTED_MEDIA_TYPE"
	authorizerFailure = "AUTHORIZER_FAILURE"
	misconfigured     = "API_CONFIGURATION_ERROR"
	functionFailure   = "DEFAULT_5XX"
)

// awsRefusals is what callers get where the template says nothing.
var awsRefusals = map[string]*reply{
	invalidKey:        messageReply(403, "Forbidden"),
	throttled:         messageReply(429, "Too Many Requests"),
	quotaExceeded:     messageReply(429, "Limit Exceeded"),
	unknownRoute:      messageReply(403, "Missing Authentication Token"),
	unauthorized:      messageReply(401, "Unauthorized"),
	accessDenied:      messageReply(403, "User is not authorized to access this resource"),
	filtered:          messageReply(403, "Forbidden"),
	tooLarge:          messageReply(413, "Request Too Long"),
	unsupportedMedia:  messageReply(415, "Unsupported Media Type"),
	authorizerFailure: messageReply(500, "Internal server error"),
	misconfigured:     messageReply(500, "Internal server error"),
	functionFailure:   messageReply(502, "Internal server error"),
}

func messageReply(status int, message string) *reply {
	return &reply{status, jsonHeader(), fmt.Sprintf(`{"message":%q}`, message)}
}

func jsonHeader() http.Header { return http.Header{"Content-Type": {"application/json"}} }

func (g *Gateway) loadRefusals() (err error) {
	declared := map[string]*assembly.GatewayResponse{}
	for _, response := range g.door.Responses {
		declared[response.ResponseType] = response
	}
	g.refusals = map[string]*reply{}
	for kind, fallback := range awsRefusals {
		g.refusals[kind] = fallback
		class := fmt.Sprintf("DEFAULT_%dXX", fallback.status/100)
		if response := cmp.Or(declared[kind], declared[class]); response != nil {
			if g.refusals[kind], err = fixedReply(response.Response, *fallback); err != nil {
				return fmt.Errorf("%s: %w", response.Resource.Address(), err)
			}
		}
	}
	return nil
}

// fixedReply builds a mock's or a gateway response's reply. Only constants are modelled.
func fixedReply(from assembly.Response, answer reply) (_ *reply, err error) {
	if from.StatusCode != "" || answer.status == 0 {
		answer.status, err = strconv.Atoi(from.StatusCode)
		if err != nil || answer.status < 200 || answer.status > 599 {
			return nil, fmt.Errorf("the status %q", from.StatusCode)
		}
	}
	answer.header = jsonHeader()
	for parameter, value := range from.ResponseParameters {
		if _, name, _ := strings.Cut(parameter, ".header."); name != "" && strings.HasPrefix(value, "'") {
			answer.header.Set(name, strings.Trim(value, "'"))
		} else {
			return nil, fmt.Errorf("the mapping of %s from %s", parameter, value)
		}
	}
	for contentType, template := range from.ResponseTemplates {
		if contentType != "application/json" || strings.ContainsAny(template, "$#") {
			return nil, fmt.Errorf("a template for %s that is not constant JSON", contentType)
		}
		answer.body = template
	}
	return &answer, nil
}
