package config

import (
	"math"
	"net/http"

	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/config/routing"
)

// AddressRefusal is the firewall's reply to an address over its limit.
func (e *Env) AddressRefusal() limits.Refusal {
	return limits.Refusal{
		Code: limits.CodeAddressLimited, Status: http.StatusTooManyRequests, RetryAfter: limits.AddressWindowSeconds,
		Message: "Too many requests from this address. Wait a minute, then send fewer.",
	}
}

// Refusals lists every way that a request can be turned away.
func (e *Env) Refusals() []limits.Refusal {
	refusals := []limits.Refusal{
		{
			Code:         limits.CodeRateLimited,
			Status:       http.StatusTooManyRequests,
			RetryAfter:   int(math.Ceil(1 / e.Settings.PlanRate)),
			Message:      "Too many requests for this key or this route. Slow down and retry.",
			GatewayTypes: []string{"THROTTLED"},
		},
		{
			Code:         limits.CodeQuotaExceeded,
			Status:       http.StatusTooManyRequests,
			Message:      "This key has spent its monthly quota. It refills on the 1st.",
			GatewayTypes: []string{"QUOTA_EXCEEDED"},
		},
		{
			Code:         limits.CodeInvalidKey,
			Status:       http.StatusForbidden,
			Message:      "Send a valid key in the " + names.KeyHeader + " header.",
			GatewayTypes: []string{"INVALID_API_KEY"},
		},
		{
			Code:         limits.CodeUnauthorized,
			Status:       http.StatusUnauthorized,
			Message:      "This route needs a credential that was missing or wrong.",
			GatewayTypes: []string{"UNAUTHORIZED", "ACCESS_DENIED"},
		},
		{
			Code:         limits.CodeNotFound,
			Status:       http.StatusNotFound,
			Message:      "No such route. " + routing.DocsPath + " lists them.",
			GatewayTypes: []string{"MISSING_AUTHENTICATION_TOKEN", "RESOURCE_NOT_FOUND"},
		},
		{
			Code:         limits.CodeBadRequest,
			Message:      "The gateway cannot accept this request.",
			GatewayTypes: []string{"DEFAULT_4XX"},
		},
		{
			Code:         limits.CodeServerError,
			Message:      "Something failed on our side. Retry shortly.",
			GatewayTypes: []string{"DEFAULT_5XX"},
		},
	}
	if e.Settings.AddressLimitEnabled {
		return append([]limits.Refusal{e.AddressRefusal()}, refusals...)
	}
	return refusals
}
