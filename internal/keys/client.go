// Package keys issues API keys and carries their quota, for pricesctl and the portal alike.
// It never lists key values, and never calls GetUsagePlanKeys, whose reply always holds them.
package keys

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/apigateway"
	"github.com/aws/aws-sdk-go-v2/service/apigateway/types"
	"golang.org/x/time/rate"

	"prices-api/config/names"
)

// pageSize is the most that AWS returns at once.
const pageSize = 500

// Patience is how many times a throttled call is tried.
type Patience int

const (
	// Brief gives up within a second, for a visitor who is waiting.
	Brief Patience = 3
	// Long outlasts the 20 seconds that AWS wants between two changes to a plan.
	Long Patience = 18
)

// A Client calls API Gateway's control plane, and stays inside its limits.
type Client struct {
	api    *apigateway.Client
	names  names.Env
	region string
	now    func() time.Time
	// Progress, if set, is told how many items each page of a listing brought.
	Progress func(what string, items int)
}

// NewClient returns a client. It calls nothing yet.
func NewClient(cfg aws.Config, env names.Env, patience Patience, now func() time.Time) *Client {
	api := apigateway.NewFromConfig(cfg, func(o *apigateway.Options) {
		o.RetryMaxAttempts = 0 // or AWS_MAX_ATTEMPTS would override our patience
		o.Retryer = retry.NewStandard(func(r *retry.StandardOptions) {
			r.MaxAttempts, r.RateLimiter, r.Backoff = int(patience), ratelimit.None, retry.BackoffDelayerFunc(backoff)
		})
		// The account gets 10 calls a second, 5 of them to create or delete a key, and deploys need some too.
		o.HTTPClient = paced{o.HTTPClient, rate.NewLimiter(8, 32), rate.NewLimiter(4, 4)}
	})
	return &Client{api: api, names: env, region: cfg.Region, now: now, Progress: func(string, int) {}}
}

// backoff waits out throttling, but ends other failures after a few tries.
func backoff(attempt int, err error) (time.Duration, error) {
	const triesForOtherFailures = 3
	if IsAtCap(err) || (!isThrottled(err) && attempt >= triesForOtherFailures) {
		return 0, err
	}
	half := min(50*time.Millisecond<<attempt, 2500*time.Millisecond)
	return half + rand.N(half), nil
}

// onlyRetryThrottling is for calls that create something. They have no idempotency token,
// so after any other failure a second try might make a second one.
func onlyRetryThrottling(o *apigateway.Options) { o.Retryer = throttlingRetryer{o.Retryer} }

type throttlingRetryer struct{ aws.Retryer }

func (throttlingRetryer) IsErrorRetryable(err error) bool { return isThrottled(err) }

type paced struct {
	next           apigateway.HTTPClient
	all, keyWrites *rate.Limiter
}

func (p paced) Do(r *http.Request) (*http.Response, error) {
	if err := p.all.Wait(r.Context()); err != nil {
		return nil, err
	}
	if r.Method == http.MethodDelete || (r.Method == http.MethodPost && r.URL.Path == "/apikeys") {
		if err := p.keyWrites.Wait(r.Context()); err != nil {
			return nil, err
		}
	}
	return p.next.Do(r)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func hasStatus(err error, status int) bool {
	response, ok := errors.AsType[*awshttp.ResponseError](err)
	return ok && response.HTTPStatusCode() == status
}

func isThrottled(err error) bool { return hasStatus(err, http.StatusTooManyRequests) && !IsAtCap(err) }

// IsAtCap reports whether the account may hold no more keys or plans.
func IsAtCap(err error) bool { return is[*types.LimitExceededException](err) }

// IsNotFound reports whether a key or plan does not exist.
func IsNotFound(err error) bool { return is[*types.NotFoundException](err) }

// IsDenied reports whether IAM refused the call.
func IsDenied(err error) bool { return hasStatus(err, http.StatusForbidden) }

// unlessGone makes a removal safe to repeat.
func unlessGone(err error) error {
	if IsNotFound(err) {
		return nil
	}
	return err
}

func replace(path, value string) types.PatchOperation {
	return types.PatchOperation{Op: types.OpReplace, Path: &path, Value: &value}
}
