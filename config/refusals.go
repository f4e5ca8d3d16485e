package config

import (
	"encoding/json"
	"math"
	"net/http"
	"strconv"
)

// AddressWindowSeconds is the window of the address limit. WAF's own default is 300.
const AddressWindowSeconds = 60

// Codes that callers can rely on.
const (
	CodeAddressLimited = "address_limited"
	CodeRateLimited    = "rate_limited"
	CodeQuotaExceeded  = "quota_exceeded"
	CodeInvalidKey     = "invalid_api_key"
	CodeUnauthorized   = "unauthorized"
	CodeNotFound       = "not_found"
	CodeBadRequest     = "bad_request"
	CodeServerError    = "server_error"
)

// A Refusal is a reply that the firewall or the gateway gives in the handler's place.
type Refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`

	Status     int `json:"-"` // 0 keeps the status that the gateway chose
	RetryAfter int `json:"-"` // seconds; AWS can only send a fixed value
	// GatewayTypes are the gateway responses that it replaces. The firewall's refusal has none.
	GatewayTypes []string `json:"-"`
}

// A Header is one line of a reply.
type Header struct{ Name, Value string }

// AllowAnyOrigin is safe here: credentials travel in headers that a page must set itself, never in cookies.
var AllowAnyOrigin = Header{"Access-Control-Allow-Origin", "*"}

// AddressRefusal is the firewall's reply to an address over its limit.
func (e *Env) AddressRefusal() Refusal {
	return Refusal{
		Code: CodeAddressLimited, Status: http.StatusTooManyRequests, RetryAfter: AddressWindowSeconds,
		Message: "Too many requests from this address. Wait a minute, then send fewer.",
	}
}

// Refusals lists every way that a request can be turned away.
func (e *Env) Refusals() []Refusal {
	refusals := []Refusal{{
		Code: CodeRateLimited, Status: http.StatusTooManyRequests, RetryAfter: int(math.Ceil(1 / e.PlanRate)),
		Message: "Too many requests for this key or this route. Slow down and retry.", GatewayTypes: []string{"THROTTLED"},
	}, {
		Code: CodeQuotaExceeded, Status: http.StatusTooManyRequests,
		Message: "This key has spent its monthly quota. It refills on the 1st.", GatewayTypes: []string{"QUOTA_EXCEEDED"},
	}, {
		Code: CodeInvalidKey, Status: http.StatusForbidden,
		Message: "Send a valid key in the " + KeyHeader + " header.", GatewayTypes: []string{"INVALID_API_KEY"},
	}, {
		Code: CodeUnauthorized, Status: http.StatusUnauthorized,
		Message: "This route needs a credential that was missing or wrong.", GatewayTypes: []string{"UNAUTHORIZED", "ACCESS_DENIED"},
	}, {
		Code: CodeNotFound, Status: http.StatusNotFound,
		Message: "No such route. " + DocsPath + " lists them.", GatewayTypes: []string{"MISSING_AUTHENTICATION_TOKEN", "RESOURCE_NOT_FOUND"},
	}, {
		Code: CodeBadRequest, Message: "The gateway cannot accept this request.", GatewayTypes: []string{"DEFAULT_4XX"},
	}, {
		Code: CodeServerError, Message: "Something failed on our side. Retry shortly.", GatewayTypes: []string{"DEFAULT_5XX"},
	}}
	if e.AddressLimitEnabled {
		return append([]Refusal{e.AddressRefusal()}, refusals...)
	}
	return refusals
}

// Body is the refusal's JSON.
func (r Refusal) Body() string {
	body, _ := json.Marshal(r) // two strings always encode
	return string(body)
}

// Headers lets browser code read the refusal, and when to retry.
func (r Refusal) Headers() []Header {
	if r.RetryAfter == 0 {
		return []Header{AllowAnyOrigin}
	}
	return []Header{AllowAnyOrigin, {"Access-Control-Expose-Headers", "Retry-After"}, {"Retry-After", strconv.Itoa(r.RetryAfter)}}
}
