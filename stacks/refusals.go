package stacks

import (
	"strconv"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
)

// addRefusals replaces the gateway's own error replies, which have no code, Retry-After or CORS headers.
func addRefusals(env *config.Env, api awsapigateway.RestApi) {
	for _, refusal := range env.Refusals() {
		headers := map[string]*string{}
		for _, header := range refusal.Headers() {
			headers[header.Name] = literal(header.Value)
		}
		var status *string
		if refusal.Status != 0 {
			status = jsii.String(strconv.Itoa(refusal.Status))
		}
		for _, kind := range refusal.GatewayTypes {
			api.AddGatewayResponse(&kind, &awsapigateway.GatewayResponseOptions{
				Type:            awsapigateway.ResponseType_Of(&kind),
				StatusCode:      status,
				ResponseHeaders: &headers,
				Templates:       asJSON(refusal.Body()),
			})
		}
	}
}
