package portal_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/internal/customers"
	"prices-api/internal/fixture"
	"prices-api/internal/sandbox/faults"
)

var production = names.For("production")

func signedIn(t *testing.T) visitor {
	v := start(t).visitor()
	fixture.Equal(t, "signing in", summary(v.signIn()), dashboard)
	return v
}

func TestReplacingNeverBuysQuotaAndIsLimited(t *testing.T) {
	v := signedIn(t)
	for range 3 {
		old := v.onlyKey()
		v.spend(old, 5)
		fixture.Equal(
			t,
			"replacing, then the same request again",
			[]string{summary(v.replace(old)), summary(v.replace(old))},
			[]string{dashboard, dashboard},
		)
		fixture.Equal(t, "the old key", v.spend(old, 1), 0)
	}
	fixture.Contains(t, v.get("").Body, `id="spent">15<`, ": 15</title>", "No replacements are left")
	fixture.Equal(t, "what is left", v.spend(v.onlyKey(), 10), 5)
	fixture.Equal(t, "a fourth", summary(v.replace(v.onlyKey())), "429 No replacements are left this month")

	v.Clock.Advance(31 * 24 * time.Hour)
	fixture.Contains(t, v.signIn().Body, `id="spent">0<`)
	v.spend(v.onlyKey(), 1)
	v.replace(v.onlyKey())
	fixture.Equal(t, "the next month", v.spend(v.onlyKey(), 25), 19)
}

func TestAMissingUsageRowNeverBuysQuota(t *testing.T) {
	v := signedIn(t)
	v.Cloud.Keys.HideUsage(true)
	spent := v.spend(v.onlyKey(), 8)
	fixture.Equal(t, "replacing", summary(v.replace(v.onlyKey())), dashboard)
	fixture.Equal(
		t,
		"8 spent, then the quota less the 5 + 8 that could have been",
		[]int{spent, v.spend(v.onlyKey(), 20)},
		[]int{8, 7},
	)
}

func TestASuspendedKeyStaysSuspended(t *testing.T) {
	v := signedIn(t)
	key := v.onlyKey()
	fixture.Must(t, v.operator().SetSuspended(t.Context(), key.ID, true))
	for _, reply := range []string{summary(v.replace(key)), summary(v.post("/reveal", ""))} {
		fixture.Equal(t, "reply", reply, "403 Your key is suspended")
	}
	v.post("/replace", "keyId=")
	fixture.Contains(t, v.signIn().Body, "Your key is suspended")
	enabled, total := v.portalKeys()
	fixture.Equal(t, "keys", []int{len(enabled), total}, []int{0, 1})
}

func TestSoDoesOneSuspendedWhileHalfIssued(t *testing.T) {
	v := start(t).visitor()
	v.Faults.Set(func(call faults.Call) faults.Fault {
		return map[bool]faults.Fault{true: {Status: 400, Code: "Broken", LoseReply: true}}[call.Operation == "UpdateApiKey"]
	})
	v.signIn()
	v.Faults.Set(nil)
	fixture.Must(t, v.operator().SetSuspended(t.Context(), v.onlyKey().ID, true))
	fixture.Contains(t, v.signIn().Body, "Your key is suspended")
}

func TestARevokedKeyCanBeReplacedWithWhatWasLeft(t *testing.T) {
	v := signedIn(t)
	key := v.onlyKey()
	v.spend(key, 12)
	fixture.Must(t, v.operator().Delete(t.Context(), key.ID))
	v.Faults.Set(func(call faults.Call) faults.Fault { // a deleted key has no tags for the grant to match
		return map[bool]faults.Fault{true: {Status: 403, Code: "AccessDeniedException"}}[strings.HasSuffix(call.Path, "/apikeys/"+key.ID)]
	})
	v.Clock.Advance(2 * time.Minute)
	fixture.Contains(t, v.get("").Body, "You have no key")
	fixture.Contains(t, v.post("/replace", "").Body, "Replacements left this month: 3")
	restored := v.onlyKey()
	v.post("/replace", "")
	fixture.Equal(t, "asking again changes nothing", v.onlyKey().ID, restored.ID)
	fixture.Equal(t, "what is left", v.spend(v.onlyKey(), 20), 8)
}

func TestAKeyMovedToAManualTierIsLeftAlone(t *testing.T) {
	v := signedIn(t)
	key := v.onlyKey()
	fixture.Must(t, v.operator().TagKey(t.Context(), key.ID, production.KeyTags(names.IssuerOperator, "gold")))
	fixture.Lacks(t, v.post("/reveal", "").Body, key.Value)
	v.replace(key)
	fixture.Equal(t, "it still works", v.spend(key, 1), 1)
}

func TestFiguresAreCachedAndOutliveThrottling(t *testing.T) {
	v := signedIn(t)
	v.spend(v.onlyKey(), 3)
	v.Clock.Advance(time.Minute)
	fixture.Contains(t, v.get("").Body, `id="spent">3<`, "fetched just now", "refills on 1\u00a0")

	calls := v.Record()
	v.Clock.Advance(59 * time.Second)
	fixture.Contains(t, v.get("").Body, "59 seconds ago")
	for _, call := range calls() {
		fixture.Lacks(t, call.Service, "apigateway")
	}

	attempts := 0
	v.Faults.Set(func(call faults.Call) faults.Fault {
		if call.Service != "apigateway" {
			return faults.Fault{}
		}
		attempts++
		return faults.Fault{Status: 429, Code: "TooManyRequestsException"}
	})
	v.Clock.Advance(5 * time.Minute)
	for range 2 {
		fixture.Contains(t, v.get("").Body, `id="spent">3<`, "5 minutes ago", "could not be refreshed")
	}
	v.Faults.Set(nil)
	fixture.Equal(t, "attempts, all in the first view", attempts, 3)
}

func TestAtTheCap(t *testing.T) {
	const refused = "409 We cannot issue more keys right now"
	v := signedIn(t)
	fixture.Contains(t, v.Log.String(), "keyCount=1")
	store := customers.NewStore(v.AWS(), production)
	fixture.Must(t, store.SetKeyCount(t.Context(), 9_899))
	fixture.Equal(
		t,
		"by our count",
		[]string{summary(v.visitor().signInWith("name=last")), summary(v.visitor().signInWith("name=late"))},
		[]string{dashboard, refused},
	)
	enabled, _ := v.portalKeys()
	fixture.Equal(t, "a replacement still has room", summary(v.replace(enabled[0])), dashboard)

	fixture.Must(t, store.SetKeyCount(t.Context(), 0))
	v.AddFreeKeys(limits.MaxKeys - 3)
	fixture.Equal(t, "by AWS's", summary(v.visitor().signInWith("name=late")), refused)
	fixture.Contains(t, v.Log.String(), "keyCount=10000")
}

// failAt runs attempt with the portal's nth call failing, for each n and each way of failing.
// The failure is a denial: the SDK does not retry one, and it is easily mistaken for a deleted key.
func failAt(t *testing.T, prepare func(site) visitor, attempt, verify func(visitor)) {
	for _, loseReply := range []bool{false, true} {
		for _, crash := range []bool{false, true} {
			for n, struck := 1, true; struck; n++ {
				s := start(t)
				v, calls := prepare(s), 0
				struck = false
				s.Faults.Set(func(faults.Call) faults.Fault {
					// A crash is a failure after which no call gets through, not even the one that releases the lease.
					if calls++; calls < n || (calls > n && !crash) {
						return faults.Fault{}
					}
					struck = true
					return faults.Fault{Status: 403, Code: "AccessDeniedException", LoseReply: loseReply && calls == n}
				})
				attempt(v)
				s.Faults.Set(nil)
				if enabled, _ := s.portalKeys(); len(enabled) > 1 {
					t.Errorf("two keys work at once")
				}
				s.Clock.Advance(customers.Lease)
				attempt(v)
				if verify(v); t.Failed() {
					t.Fatalf("with call %d failing, loseReply %t, crash %t", n, loseReply, crash)
				}
				s.Stop()
			}
		}
	}
}

func TestAFailureAtEachCallOfASignInThenARetryLeavesOneKey(t *testing.T) {
	failAt(t, site.visitor, func(v visitor) { v.signIn() }, func(v visitor) {
		fixture.Contains(t, v.post("/reveal", "").Body, v.onlyKey().Value)
		fixture.Equal(t, "it works", v.spend(v.onlyKey(), 1), 1)
	})
}

func TestAFailureAtEachCallOfAReplacementThenARetryLeavesOneKey(t *testing.T) {
	var oldID string
	failAt(t, func(s site) visitor {
		v := s.visitor()
		v.signIn()
		v.spend(v.onlyKey(), 15)
		oldID = v.onlyKey().ID
		return v
	}, func(v visitor) { v.post("/replace", "keyId="+oldID) }, func(v visitor) {
		fixture.Contains(t, v.post("/reveal", "").Body, v.onlyKey().Value, "Replacements left this month: 2")
		fixture.Equal(
			t,
			"a new key, with what was left",
			fmt.Sprint(v.onlyKey().ID != oldID, v.spend(v.onlyKey(), 7)),
			"true 5",
		)
	})
}

func TestNoSecretIsStoredOrLogged(t *testing.T) {
	v := start(t).visitor()
	calls := v.Record()
	v.signIn()
	first := v.onlyKey()
	v.post("/reveal", "")
	v.replace(first)
	stored := v.Log.String()
	for _, call := range calls() {
		if call.Service == "dynamodb" {
			stored += string(call.Body)
		}
	}
	fixture.Contains(t, stored, first.ID)
	fixture.Lacks(t, stored, first.Value, v.onlyKey().Value, "discord-token-", "sandbox-client-secret", "visitor")
}

// The item below is format 1, which must open in every later release.
func TestStoredFormats(t *testing.T) {
	s := start(t)
	put := func(format int) (*customers.Account, error) {
		item, err := attributevalue.MarshalMap(map[string]any{
			"id":         "account#1",
			"format":     format,
			"version":    4,
			"writer":     "w",
			"leaseUntil": 0,
			"keyId":      "abc",
			"keyCreated": 1,
			"active":     true,
			"inherited": map[string]any{
				"month": "2027-01",
				"spent": 9,
			},
			"earlierDaily": []int{9},
			"replacements": map[string]any{"month": "2027-01", "spent": 1},
		})
		fixture.Must(t, err)
		_, err = dynamodb.NewFromConfig(s.AWS()).
			PutItem(t.Context(), &dynamodb.PutItemInput{TableName: aws.String(production.PortalTable()), Item: item})
		fixture.Must(t, err)
		return customers.NewStore(s.AWS(), production).Account(t.Context(), "1")
	}
	account, err := put(1)
	fixture.Must(t, err)
	fixture.Equal(t, "account", account, &customers.Account{
		Item: customers.Item{
			ID:     "account#1",
			Format: 1,
		},
		Version:    4,
		Writer:     "w",
		KeyID:      "abc",
		KeyCreated: 1,
		Active:     true,
		Inherited: limits.Spending{
			Month: "2027-01",
			Spent: 9,
		},
		EarlierDaily: []int{9},
		Replacements: limits.Spending{Month: "2027-01", Spent: 1},
	})
	_, err = put(2)
	fixture.Fails(t, err, "has format 2")
}
