package verify

import (
	"context"
	"fmt"

	"prices-api/config/limits"
	"prices-api/config/routing"
	"prices-api/internal/ctl/costs"
)

// A trial tries a claim on a host.
type trial = func(context.Context, *host) outcome

// A check tries one claim.
type check struct {
	claim string
	kind  Kind
	host  *host // nil for a claim about no host in particular
	calls int   // the most that it sends
	run   trial
}

// checks are in the order that they must run: the address limit shuts this machine out, so it comes late.
func (r *Run) checks() (checks []check) {
	onEachHost := func(applies bool, claim string, calls int, run trial) {
		for _, h := range r.hosts {
			if applies {
				checks = append(checks, check{claim, Promise, h, calls, run})
			}
		}
	}
	onAllHosts := func(applies bool, claim string, calls int, run trial) {
		if applies {
			checks = append(checks, check{claim, Promise, nil, calls, run})
		}
	}
	assume := func(applies bool, claim string, calls int, run trial) {
		if applies {
			checks = append(checks, check{claim, Assumption, r.hosts[0], calls, run})
		}
	}
	settings, polls := r.config.Settings, r.polls()
	hasFirewall, variations := settings.AddressLimitEnabled, len(r.variations())
	plan := r.config.PlanLimits().Throttle

	assume(r.hasKeyed, "a new key starts to work", polls*len(r.allKeys()), r.keysStart)
	onEachHost(r.hasKeyed, "a free key gets its burst and its rate", rateSteps*floodSize(plan), r.burstAndRate)
	onEachHost(r.hasKeyed, "a key stops at its quota", quotaCalls, r.quota)
	onEachHost(r.hasKeyed, "a carried quota is enforced", quotaCalls+polls, r.carriedQuota)
	for _, target := range r.throttledTargets() {
		claim := fmt.Sprintf("%s has a throttle of its own (%s)", target.Route.Name(), target.Route.Throttle)
		onEachHost(true, claim, throttleCalls(target.Route.Throttle), r.methodThrottle(target))
	}
	const cacheClaim = "calls that differ in a parameter do not share a cached reply"
	onEachHost(variations > 0, cacheClaim, variations*callsToCompare, r.cacheKeys)
	assume(r.hasKeyed && len(r.cachedTargets()) > 0, "a cached reply spends quota", quotaCalls, r.cacheHitsSpendQuota)

	holdCalls := (3*polls + 1) * len(r.hosts)
	onAllHosts(!r.isClosed(heldRoute), "a hold closes a route, with a throttle of 0", holdCalls, r.holdRoute)
	onAllHosts(r.hasKeyed, "a hold stops free keys, and spares paying ones", holdCalls, r.holdFree)
	onAllHosts(hasFirewall, "a hold blocks an address, and spares the token", holdCalls, r.holdAddress)

	paying := hasFirewall && r.hasKeyed
	ordinaryCalls := r.addressCalls(settings.AddressLimit) + r.payingCalls()
	manualCalls := r.addressCalls(settings.ManualAddressLimit) + 1
	assume(hasFirewall, "WAF acts on an address within a minute or so", ordinaryCalls, r.passAddressLimit)
	onEachHost(hasFirewall, "the address limit counts a forged token, and exempts the real one", 3, r.addressLimit)
	onEachHost(paying, "only a paying key on a keyed route passes the address limit", 3, r.payingKeyPasses)
	onEachHost(paying, "a paying key's address has a limit too", manualCalls, r.payingKeyIsLimited)
	onEachHost(true, "each refusal has its status, code and headers", 0, r.refusals)

	assume(true, "the access log says who was refused, and why", 0, r.accessLog)
	assume(r.hasKeyed, "usage is reported, without the calls refused for quota", 0, r.usageLag)
	assume(r.hasKeyed, "reported usage shows a carried quota", 0, r.usageShowsCarriedQuota)
	assume(r.hasKeyed, "a disabled key stops", polls, r.keyStops)
	return checks
}

// maxCalls bounds a whole run, whatever the checks do.
func (r *Run) maxCalls() (calls int) {
	for _, c := range r.checks() {
		calls += c.calls
	}
	return calls + 2*r.polls() + provocations*len(r.hosts)
}

// Steps says what the run will do, for the operator to agree to.
func (r *Run) Steps() (steps []string) {
	add := func(format string, args ...any) { steps = append(steps, fmt.Sprintf(format, args...)) }
	calls := r.maxCalls()
	const sending = "Run the smoke test, then send at most %s GETs, which the gateway and WAF bill at up to $%.2f."
	add(sending, limits.Figure(calls), float64(calls)*costs.PerCall)
	for _, target := range r.throttledTargets() {
		if route := target.Route; route.Throttle.Burst <= maxBurst {
			add("Exceed the throttle of %s for a few seconds.%s", route.Name(), r.loadOnHandler(route))
		}
	}
	if !r.isClosed(heldRoute) {
		add("Close GET %s for about a minute.", heldRoute)
	}
	if r.hasKeyed {
		add("Make two usage plans and %d keys named %s…, and delete them at the end.", len(r.allKeys()), r.prefix())
		add("Stop every free key for about a minute.")
	}
	if r.config.Settings.AddressLimitEnabled {
		add("Get this machine's address blocked, and anyone's who shares it, for a few minutes.")
	}
	add("Alarms on refusals may fire. Run it on staging.")
	return steps
}

func (r *Run) loadOnHandler(route routing.Route) string {
	if route.Backend != routing.ToHandler || r.isCached(route) {
		return ""
	}
	calls := throttleCalls(route.Throttle) * len(r.hosts)
	return fmt.Sprintf(" Up to %s of those calls reach your handler.", limits.Figure(calls))
}
