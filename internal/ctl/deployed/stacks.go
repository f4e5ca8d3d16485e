package deployed

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/smithy-go"

	"prices-api/internal/assembly"
)

// Stacks reads, from CloudFormation, the stacks that deploying target would update.
func Stacks(ctx context.Context, target *assembly.Env) (*assembly.Env, error) {
	cfg, id, err := connect(ctx, target.Stacks[0].Region, target.Stacks[0].Account)
	if err != nil {
		return nil, err
	}
	client, deployed := cloudformation.NewFromConfig(cfg), &assembly.Env{Name: target.Name, Names: target.Names}
	for _, wanted := range target.Stacks {
		stack := &assembly.Stack{Name: wanted.Name, Account: id, Region: cfg.Region}
		exists, err := readStack(ctx, client, stack)
		if err != nil {
			return nil, fmt.Errorf("reading %s from CloudFormation: %w", stack.Name, err)
		}
		if exists {
			deployed.Stacks = append(deployed.Stacks, stack)
		}
	}
	return deployed, nil
}

// readStack takes a stack to be absent only when CloudFormation says so. Any other failure must not pass for a first deploy.
func readStack(ctx context.Context, client *cloudformation.Client, stack *assembly.Stack) (exists bool, err error) {
	described, err := client.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &stack.Name})
	if refusal, ok := errors.AsType[smithy.APIError](
		err,
	); ok && refusal.ErrorCode() == "ValidationError" &&
		strings.Contains(refusal.ErrorMessage(), "does not exist") {
		return false, nil
	} else if err != nil ||
		len(described.Stacks) == 0 {
		return false, err
	}
	switch status := described.Stacks[0].StackStatus; {
	case status == types.StackStatusReviewInProgress || status == types.StackStatusRollbackComplete || status == types.StackStatusDeleteComplete:
		return false, nil // it never came up, or is gone
	case !strings.HasSuffix(string(status), "_COMPLETE"):
		return false, fmt.Errorf(
			"it is in the state %s, so its template may not be what is running\n  wait for it, or repair it, and try again",
			status,
		)
	}
	stack.TerminationProtection = aws.ToBool(described.Stacks[0].EnableTerminationProtection)
	template, err := client.GetTemplate(
		ctx,
		&cloudformation.GetTemplateInput{StackName: &stack.Name, TemplateStage: types.TemplateStageOriginal},
	)
	if err != nil {
		return false, err
	}
	return true, stack.Parse([]byte(aws.ToString(template.TemplateBody)))
}
