package tiers

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/internal/customers/registry"
	"prices-api/internal/keys"
	"prices-api/internal/yamlfile"
)

// A Drift is one way in which the account differs from the registry or the config.
type Drift struct {
	Kind    string `json:"kind"`
	ID      string `json:"id"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

type driftCheck struct {
	manager *Manager
	found   []Drift
}

func (c *driftCheck) add(kind, id, fix, format string, args ...any) {
	c.found = append(c.found, Drift{kind, id, fmt.Sprintf(format, args...), fix})
}

// Drift asks which plan a key is on only for recorded keys, or with deep for every key.
func (m *Manager) Drift(ctx context.Context, deep bool) ([]Drift, error) {
	c := &driftCheck{m, []Drift{}}
	plans, err := m.Deployed.Keys.Plans(ctx, "")
	if err != nil {
		return nil, err
	}
	c.checkPlans(plans)

	all, err := m.Deployed.Keys.List(ctx, "")
	if err != nil {
		return nil, err
	}
	unseen := map[string]*registry.KeyRecord{}
	for _, record := range m.Registry.Keys {
		unseen[record.ID] = record
	}
	for _, key := range all {
		if record := unseen[key.ID]; record != nil {
			delete(unseen, key.ID)
			err = c.checkRecorded(ctx, key, record)
		} else {
			err = c.checkUnrecorded(ctx, key, deep)
		}
		if err != nil && !keys.IsNotFound(err) { // a visitor may replace a key while we look
			return nil, err
		}
	}
	for _, record := range m.Registry.Keys {
		c.checkRecord(record, unseen[record.ID] == nil)
	}
	return c.found, nil
}

func (c *driftCheck) checkPlans(plans []keys.Plan) {
	c.checkPlan(
		plans,
		names.FreeTier,
		c.manager.Deployed.FreePlanID,
		c.manager.Deployed.Config.PlanLimits(),
		"set them back by hand, or deploy if it is the config that changed",
	)
	for _, tier := range c.manager.Tiers() {
		c.checkPlan(plans, tier.Name, tier.PlanID, tier.Limits(), "pricesctl tier update "+tier.Name)
	}
	for _, plan := range plans {
		if plan.Serves(c.manager.Deployed.Stage) && c.manager.tierOfPlan(plan.ID) == "" {
			c.add(
				"unrecorded-plan",
				plan.ID,
				adoptCommand(plan.ID)+" --as TIER",
				"Nobody recorded the plan %s (%s), which allows %s.",
				plan.ID,
				yamlfile.Quote(plan.Name),
				plan.DescribeLimits(),
			)
		}
	}
}

func adoptCommand(id string) string { return "pricesctl drift --adopt " + id }

func (c *driftCheck) checkPlan(plans []keys.Plan, tier, id string, limits limits.Plan, fix string) {
	i := slices.IndexFunc(plans, withID(id))
	if i < 0 {
		c.add(
			"missing-plan",
			id,
			"make it again, and move its keys to it",
			"The plan %s of the tier %s does not exist.",
			id,
			tier,
		)
		return
	}
	if !plans[i].Has(limits) {
		c.add(
			"changed-limits",
			id,
			fix,
			"The %s plan allows %s, but should allow %s.",
			tier,
			plans[i].DescribeLimits(),
			limits,
		)
	}
	if plans[i].MethodLimits {
		c.add(
			"changed-limits",
			id,
			"remove them from the plan by hand",
			"The %s plan has throttles for single methods.",
			tier,
		)
	}
	if !plans[i].Serves(c.manager.Deployed.Stage) {
		c.add("detached-plan", id, fix, "The %s plan is not on the stage, so none of its keys works.", tier)
	}
}

func (c *driftCheck) checkRecord(record *registry.KeyRecord, exists bool) {
	name := yamlfile.Quote(record.Name)
	switch {
	case record.Pending:
		c.add(
			"unfinished-issue",
			record.ID,
			"run the command that began it again, or pricesctl key revoke "+name,
			"The key %s was never fully issued.",
			name,
		)
	case !exists:
		c.add(
			"missing-key",
			record.ID,
			"pricesctl key revoke "+record.ID,
			"The recorded key %s (%s) does not exist.",
			record.ID,
			name,
		)
	case record.Replaces != "":
		c.add(
			"unfinished-rotation",
			record.ID,
			"pricesctl key rotate "+record.ID+" --finish",
			"The rotation from %s to %s is unfinished, so both keys are live.",
			record.Replaces,
			record.ID,
		)
	}
}

func (c *driftCheck) checkRecorded(ctx context.Context, key keys.Key, record *registry.KeyRecord) error {
	if record.Pending {
		return nil
	}
	if key.Enabled && record.Suspended {
		c.add(
			"wrong-state",
			key.ID,
			"pricesctl key suspend "+key.ID,
			"The key %s is recorded as suspended, but is enabled.",
			key.ID,
		)
	} else if !key.Enabled && !record.Suspended {
		c.add(
			"wrong-state",
			key.ID,
			"pricesctl key resume "+key.ID,
			"The key %s is recorded as working, but is disabled.",
			key.ID,
		)
	}
	plan, err := c.manager.planOfKey(ctx, key.ID)
	if err == nil && c.manager.tierOfPlan(plan.ID) != record.Tier {
		c.add(
			"wrong-plan",
			key.ID,
			"pricesctl key move "+key.ID+" "+record.Tier,
			"The key %s is recorded on %s, but is on %s.",
			key.ID,
			record.Tier,
			yamlfile.Quote(cmp.Or(plan.Name, "no plan")),
		)
	}
	c.manager.Deployed.Keys.Progress("keys checked", 1)
	return err
}

// checkUnrecorded judges by tags and name, unless deep lets it ask.
func (c *driftCheck) checkUnrecorded(ctx context.Context, key keys.Key, deep bool) error {
	ours := key.Env == c.manager.Deployed.Config.Name
	suspect := (ours && key.Tier != names.FreeTier) ||
		(key.Env == "" && !c.manager.isAnothers(key) && key.ID != c.manager.Deployed.StackKeyID)
	fix := adoptCommand(key.ID) + " --as CUSTOMER"
	if !deep {
		if suspect && !ours {
			fix += "; if it is another API's, tag it " + c.manager.Deployed.Config.Names.TagEnvironment() + "=other"
		}
		if suspect {
			c.add("unrecorded-key", key.ID, fix, "Nobody recorded the key %s (%s).", key.ID, yamlfile.Quote(key.Name))
		}
		return nil
	}
	plan, err := c.manager.planOfKey(ctx, key.ID)
	if onManualPlan := plan.ID != "" &&
		plan.ID != c.manager.Deployed.FreePlanID; err == nil &&
		(onManualPlan || (suspect && ours)) {
		c.add(
			"unrecorded-key",
			key.ID,
			fix,
			"Nobody recorded the key %s (%s), which is on %s.",
			key.ID,
			yamlfile.Quote(key.Name),
			yamlfile.Quote(cmp.Or(plan.Name, "no plan")),
		)
	}
	c.manager.Deployed.Keys.Progress("keys checked", 1)
	return err
}
