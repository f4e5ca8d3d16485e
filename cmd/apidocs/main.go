// The Lambda function behind the published OpenAPI document, the reference and /api-usage.
package main

import (
	"context"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"

	"prices-api/internal/lambda/apidocs"
)

func main() {
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	docs, err := apidocs.New(cfg, os.Getenv, slog.New(slog.NewJSONHandler(os.Stdout, nil)), time.Now)
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(docs.Handle)
}
