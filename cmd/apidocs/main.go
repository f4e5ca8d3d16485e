// The Lambda function that serves the published OpenAPI document.
package main

import (
	"log"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"prices-api/internal/lambda/apidocs"
)

func main() {
	docs, err := apidocs.Open(os.Getenv("LAMBDA_TASK_ROOT"))
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(docs.Handle)
}
