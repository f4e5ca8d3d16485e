// The Lambda function that checks the internal token.
package main

import (
	"context"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"

	"prices-api/internal/lambda/authorizer"
)

func main() {
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(authorizer.New(cfg, os.Getenv, slog.New(slog.NewJSONHandler(os.Stdout, nil)), time.Now).Invoke)
}
