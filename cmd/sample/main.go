// The sample backend: a Lambda function that answers the shipped routes with made-up prices.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"prices-api/internal/lambda/sample"
)

func main() { lambda.Start(sample.Handle) }
