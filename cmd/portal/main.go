// The Lambda function behind /portal.
package main

import (
	"context"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"

	"prices-api/internal/lambda/portal"
	"prices-api/internal/lambda/portal/signin"
)

func main() {
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	p, err := portal.New(cfg, os.Getenv, signin.RealHosts, slog.New(slog.NewJSONHandler(os.Stdout, nil)), time.Now)
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(p.Handle)
}
