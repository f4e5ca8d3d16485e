// The Lambda function that passes calls on to a handler in another stack, until the gateway calls that directly.
package main

import (
	"context"
	"log"
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"

	"prices-api/config/names"
	"prices-api/internal/lambda/relay"
)

func main() {
	cfg, err := awsconfig.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(relay.To(cfg, os.Getenv(names.RelayTargetVariable)))
}
