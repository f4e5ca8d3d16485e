package impact

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/internal/assembly"
)

func (c *comparison) checkAPI() {
	before, after := c.before, c.after
	if before.API != nil && after.Env.Counterpart(before.API.Resource) == nil {
		c.add(
			CutOff,
			"api-replaced",
			before.API.Resource.ID,
			"The API is replaced or removed. Its URL stops working, and every manual tier is stranded.",
		)
	}
	if before.Stage != nil &&
		(after.Env.Counterpart(before.Stage.Resource) == nil || after.Stage.StageName != before.Stage.StageName) {
		c.add(
			CutOff,
			"stage-replaced",
			before.Stage.StageName,
			"The stage %s is replaced or removed, which strands every key issued at run time.",
			before.Stage.StageName,
		)
	}
}

func servesStage(door *assembly.FrontDoor, plan *assembly.Plan) bool {
	for _, stage := range plan.APIStages {
		if door.Stage != nil && stage.APIID == door.Stage.RestAPIID && stage.Stage == door.Stage.StageName {
			return true
		}
	}
	return false
}

func (c *comparison) checkPlans() {
	for _, old := range assembly.Sorted(c.before.Plans) {
		c.explained[old.Resource] = true
		now := c.after.Plans[old.Resource.PhysicalID()]
		switch {
		case now == nil:
			c.add(
				CutOff,
				"plan-replaced",
				old.Resource.ID,
				"The usage plan %s is replaced or removed. Every key issued at run time stays behind on the old one, and no diff lists them.",
				old.UsagePlanName,
			)
			continue
		case servesStage(c.before, old) && !servesStage(c.after, now):
			c.add(
				CutOff,
				"plan-detached",
				old.Resource.ID,
				"The usage plan %s leaves the stage, so none of its keys works.",
				old.UsagePlanName,
			)
		case old.UsagePlanName != now.UsagePlanName:
			c.add(
				Note,
				"plan-in-place",
				old.Resource.ID,
				"The usage plan is updated in place and renamed %s. Keys issued at run time stay on it.",
				now.UsagePlanName,
			)
		}
		c.checkPlanLimits(old, now)
	}
}

// daysIn takes a month as 30 days.
var daysIn = map[string]float64{"DAY": 1, "WEEK": 7, "MONTH": 30}

// An allowance is a plan's limits in comparable units; each is infinite if the plan has none.
type allowance struct{ rate, burst, monthly float64 }

func allowanceOf(plan *assembly.Plan) allowance {
	a := allowance{math.Inf(1), math.Inf(1), math.Inf(1)}
	if throttle, stated := plan.Limit(); stated {
		a.rate, a.burst = throttle.Rate, float64(throttle.Burst)
	}
	if plan.Quota.Limit > 0 && daysIn[plan.Quota.Period] > 0 {
		a.monthly = math.Round(float64(plan.Quota.Limit) * daysIn["MONTH"] / daysIn[plan.Quota.Period])
	}
	return a
}

func describePlan(plan *assembly.Plan) string {
	if throttle, stated := plan.Limit(); stated {
		return limits.DescribeInSentence(&throttle, plan.Quota.Limit, plan.Quota.Period)
	}
	return limits.DescribeInSentence(nil, plan.Quota.Limit, plan.Quota.Period)
}

func (c *comparison) checkPlanLimits(old, now *assembly.Plan) {
	was, is := allowanceOf(old), allowanceOf(now)
	if was == is && old.Quota == now.Quota {
		return
	}
	lowered := is.rate < was.rate || is.burst < was.burst || is.monthly < was.monthly
	verb := "go"
	if lowered && is.rate <= was.rate && is.burst <= was.burst && is.monthly <= was.monthly {
		verb = "drop"
	}
	message := fmt.Sprintf("Keys %s from %s to %s.", verb, describePlan(old), describePlan(now))
	if old.Quota.Period != now.Quota.Period && !math.IsInf(was.monthly, 1) && !math.IsInf(is.monthly, 1) {
		message += fmt.Sprintf(
			" Over 30 days, that is %s requests before and %s after.",
			limits.Figure(was.monthly),
			limits.Figure(is.monthly),
		)
	}
	subject := fmt.Sprintf("%g-%.0f-%d", is.rate, is.burst, now.Quota.Limit)
	if (math.IsInf(is.rate, 1) && is.rate > was.rate) || (math.IsInf(is.monthly, 1) && is.monthly > was.monthly) {
		c.add(Unprotected, "plan-unlimited", subject, "%s", message)
	} else {
		c.changedLimit(lowered, "plan", subject, "%s", message)
	}
}

func (c *comparison) checkKeys() {
	for _, old := range assembly.Sorted(c.before.Keys) {
		c.explained[old.Resource] = true
		name, now := cmp.Or(old.Name, old.Resource.ID), c.after.Keys[old.Resource.PhysicalID()]
		switch {
		case now == nil:
			c.add(CutOff, "key-removed", name, "Holders of %s are cut off: the key is deleted.", name)
		case now.Name != old.Name || now.Value != old.Value:
			c.add(
				CutOff,
				"key-rotated",
				name,
				"Holders of %s are cut off: the key is replaced by one with a new value.",
				name,
			)
		case old.Enabled && !now.Enabled:
			c.add(CutOff, "key-disabled", name, "Holders of %s are cut off: the key is disabled.", name)
		case len(c.before.PlansOf(old)) > 0 && !slices.ContainsFunc(c.after.PlansOf(now), func(id string) bool { return c.after.Plans[id] != nil }):
			c.add(CutOff, "key-detached", name, "Holders of %s are cut off: the key is no longer on a plan.", name)
		}
	}
}

func (c *comparison) checkFunctions() {
	for _, now := range assembly.Sorted(c.after.Functions) {
		name := now.Resource.PhysicalID()
		old := c.before.Functions[name]
		if now.Resource.Program() == names.Sample && c.replacesRealHandler(now) {
			c.add(
				CutOff,
				"sample-handler",
				name,
				"The sample backend would replace the deployed handler %s, and callers would get made-up prices. Set apiHandlerCode to your own handler.",
				name,
			)
		}
		if old == nil {
			continue
		}
		if old.Code.S3Key != now.Code.S3Key {
			c.add(Note, "new-code", name, "%s gets new code.", name)
		}
		if was, is := concurrency(old), concurrency(now); was != is {
			c.changedLimit(
				is < was,
				"concurrency",
				fmt.Sprint(name, ":", is),
				"The reserved concurrency of %s goes from %s to %s.",
				name,
				figureOrNone(was),
				figureOrNone(is),
			)
		}
	}
}

// replacesRealHandler goes by routes, so that renaming the function does not hide the swap.
func (c *comparison) replacesRealHandler(sample *assembly.Function) bool {
	for old, now := range c.keptRoutes() {
		if was := c.before.FunctionAt(
			old.Integration.URI,
		); was != nil && was.Resource.Program() != names.Sample &&
			c.after.FunctionAt(now.Integration.URI) == sample {
			return true
		}
	}
	old := c.before.Functions[sample.Resource.PhysicalID()]
	return old != nil && old.Resource.Program() != names.Sample
}

func concurrency(function *assembly.Function) float64 {
	if function.ReservedConcurrentExecutions == nil {
		return math.Inf(1)
	}
	return float64(*function.ReservedConcurrentExecutions)
}

func figureOrNone(limit float64) string {
	if math.IsInf(limit, 1) {
		return "none"
	}
	return limits.Figure(limit)
}
