package verify

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"prices-api/config/limits"
	"prices-api/config/routing"
	"prices-api/internal/ctl/smoke"
	"prices-api/internal/holds"
)

const (
	holdReason = "pricesctl verify"
	heldRoute  = routing.DocsPath // closing it costs callers least
)

// A holdTrial is a hold, a call that it must refuse, and one that it must not.
type holdTrial struct {
	hold    holds.Hold
	refusal string
	refused func(*host) smoke.Request
	spared  smoke.Request
}

// try places the hold, sees it work on every host, releases it, and sees that work too.
func (r *Run) try(ctx context.Context, trial holdTrial) outcome {
	// If this process is killed, upkeep lifts the hold.
	trial.hold.Until = r.clock.Now().Add(r.options.Smoke.Wait + 2*time.Minute)
	trial.hold.Reason = holdReason
	placed, err := r.holds.Place(context.WithoutCancel(ctx), trial.hold)
	if err != nil {
		return notSettled("it could not be placed: %v", errors.Join(err, r.releaseHolds(ctx)))
	}
	start := r.clock.Now()
	result := r.observe(ctx, trial)
	began := r.since(start)
	if err := r.holds.Release(context.WithoutCancel(ctx), placed.ID); err != nil {
		return failed("it could not be released: %v", err)
	}
	if result.status != Held {
		return result
	}
	ended, isOver := r.await(ctx, func() bool { return !slices.Contains(r.refusedOn(ctx, trial), true) })
	if !isOver {
		return failed("calls are still refused %v after its release", ended)
	}
	return held("it began within %v, and ended within %v", began, ended)
}

func (r *Run) refusedOn(ctx context.Context, trial holdTrial) (refused []bool) {
	for _, h := range r.hosts {
		refused = append(refused, r.refusalOf(ctx, h, trial.refused(h)) == trial.refusal)
	}
	return refused
}

func (r *Run) observe(ctx context.Context, trial holdTrial) outcome {
	// A bucket that an earlier check drained would refill between polls, so only refusals in a row show a hold.
	inARow := 0
	took, began := r.await(ctx, func() bool {
		if inARow++; slices.Contains(r.refusedOn(ctx, trial), false) {
			inARow = 0
		}
		return inARow == min(confirmations, r.polls())
	})
	if !began {
		return failed("calls do not get %s after %v", trial.refusal, took)
	}
	for _, h := range r.hosts {
		if got := r.refusalOf(ctx, h, trial.spared); got == trial.refusal {
			return failed("a call that it should spare got %s at %s", got, h.name)
		}
	}
	return held("")
}

const confirmations = 2

func (r *Run) holdRoute(ctx context.Context, _ *host) outcome {
	return r.try(ctx, holdTrial{
		hold:    holds.Hold{Kind: holds.Route, Target: "GET " + heldRoute},
		refusal: limits.CodeRateLimited,
		refused: func(*host) smoke.Request { return smoke.Request{Target: heldRoute, Token: r.token()} },
		spared:  smoke.Request{Target: routing.HealthPath, Token: r.token()},
	})
}

func (r *Run) holdFree(ctx context.Context, _ *host) outcome {
	return r.try(ctx, holdTrial{
		hold:    holds.Hold{Kind: holds.Free},
		refusal: limits.CodeRateLimited,
		refused: func(h *host) smoke.Request { return r.withKey(h.keys.free.value) },
		spared:  r.withKey(r.keys.paying.value),
	})
}

func (r *Run) holdAddress(ctx context.Context, _ *host) outcome {
	address := r.options.Address
	if !address.IsValid() && r.deployed.IsSandbox() {
		address = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	if !address.IsValid() {
		return notSettled("pass this machine's public address as --address")
	}
	return r.try(ctx, holdTrial{
		hold:    holds.Hold{Kind: holds.Address, Target: fmt.Sprint(netip.PrefixFrom(address, address.BitLen()))},
		refusal: limits.CodeAddressBlocked,
		refused: func(*host) smoke.Request { return smoke.Request{Target: routing.HealthPath} },
		spared:  smoke.Request{Target: routing.HealthPath, Token: r.token()},
	})
}

// releaseHolds ends those of this run and of any killed one.
func (r *Run) releaseHolds(ctx context.Context) error {
	all, err := r.holds.List(ctx)
	for _, hold := range all {
		if hold.Reason == holdReason {
			err = errors.Join(err, r.holds.Release(ctx, hold.ID))
		}
	}
	return err
}

// refuseDuringAnIncident keeps a run from flooding an API that is under a hold, and from blaming the hold's effect on AWS.
func (r *Run) refuseDuringAnIncident(ctx context.Context) error {
	all, err := r.holds.List(ctx)
	if slices.ContainsFunc(all, func(hold holds.Hold) bool { return hold.Reason != holdReason }) {
		return errors.New("a hold is in force, so the limits are not those of config\n  see `pricesctl hold list`")
	}
	return err
}
