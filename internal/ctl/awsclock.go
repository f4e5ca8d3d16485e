package ctl

import (
	"context"
	"sync/atomic"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/smithy-go/middleware"
)

// An awsClock tells the time that AWS, or the sandbox, has. Leases, expiry dates and the month are shared with the
// portal and upkeep, so this machine's own clock must not decide them.
type awsClock struct {
	local func() time.Time
	ahead atomic.Int64
}

func (c *awsClock) now() time.Time { return c.local().Add(time.Duration(c.ahead.Load())) }

// follow has an AWS client set the clock by the date of each reply.
func (c *awsClock) follow(stack *middleware.Stack) error {
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("awsClock", c.observe), middleware.Before)
}

func (c *awsClock) observe(
	ctx context.Context,
	input middleware.InitializeInput,
	next middleware.InitializeHandler,
) (middleware.InitializeOutput, middleware.Metadata, error) {
	const precision = 2 * time.Second // a reply's date has whole seconds
	sent := c.now()
	output, metadata, err := next.HandleInitialize(ctx, input)
	date, dated := awsmiddleware.GetServerTime(metadata)
	if dated && (date.Before(sent.Add(-precision)) || date.After(c.now().Add(precision))) {
		c.ahead.Store(int64(date.Sub(c.local())))
	}
	return output, metadata, err
}
