package assembly

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"prices-api/config/names"
)

// A FrontDoor is everything in an environment that decides what happens to a request.
// Its maps are keyed by PhysicalID, which is what a Ref resolves to.
type FrontDoor struct {
	Env         *Env
	API         *API   // nil if the environment has none
	Stage       *Stage // likewise
	Firewall    *Firewall
	Domains     []*Domain
	Methods     []*Method
	Paths       map[string]*Resource // by path, such as /v1/assets
	Responses   map[string]*GatewayResponse
	Authorizers map[string]*Authorizer
	Plans       map[string]*Plan
	Keys        map[string]*Key
	PlanKeys    map[string]*PlanKey
	Functions   map[string]*Function
	Secrets     map[string]*Secret
	Parameters  map[string]*Parameter

	// Unmodelled lists what could change a request's fate but is not in the fields above.
	Unmodelled []Unmodelled

	permissions map[string]*permission
	read        map[string]bool // resource types
	err         error
}

// Unmodelled names a feature of a resource that we do not understand.
type Unmodelled struct {
	Resource *Resource
	Feature  string
}

func (u Unmodelled) String() string { return u.Resource.Address() + ": " + u.Feature }

// FrontDoor reads the environment's request path.
func (e *Env) FrontDoor() (*FrontDoor, error) {
	d := &FrontDoor{Env: e, read: map[string]bool{}}
	d.API = atMostOne(d, readAll[API](d, "AWS::ApiGateway::RestApi"))
	d.Stage = atMostOne(d, readAll[Stage](d, "AWS::ApiGateway::Stage"))
	d.Responses = readAll[GatewayResponse](d, "AWS::ApiGateway::GatewayResponse")
	d.Authorizers = readAll[Authorizer](d, "AWS::ApiGateway::Authorizer")
	d.Plans = readAll[Plan](d, "AWS::ApiGateway::UsagePlan")
	d.Keys = readAll[Key](d, "AWS::ApiGateway::ApiKey")
	d.PlanKeys = readAll[PlanKey](d, "AWS::ApiGateway::UsagePlanKey")
	d.Functions = readAll[Function](d, "AWS::Lambda::Function")
	d.permissions = readAll[permission](d, "AWS::Lambda::Permission")
	d.Secrets = readAll[Secret](d, "AWS::SecretsManager::Secret")
	d.Parameters = readAll[Parameter](d, "AWS::SSM::Parameter")
	d.readDomains()
	d.readFirewall()
	d.readMethods()
	d.noteUnreadResources()
	if d.Stage == nil && len(d.Methods) > 0 {
		d.fail("%s has methods but no stage, so nothing can be called", d.Env.Name)
	}
	for _, stack := range e.Stacks {
		if stack.Template.Transform != nil {
			d.fail("%s has a Transform, so its template is not what would be deployed", stack.Name)
		}
	}
	return d, d.err
}

func (d *FrontDoor) fail(format string, args ...any) {
	d.err = cmp.Or(d.err, fmt.Errorf(format, args...))
}

func (d *FrontDoor) unmodelled(r *Resource, format string, args ...any) {
	d.Unmodelled = append(d.Unmodelled, Unmodelled{r, fmt.Sprintf(format, args...)})
}

func readAll[T any, P interface {
	*T
	setOrigin(*Resource)
}](d *FrontDoor, kind string) map[string]*T {
	d.read[kind] = true
	all := map[string]*T{}
	for _, resource := range d.Env.Resources(kind) {
		resolved, err := d.Env.Resolve(resource)
		if err != nil {
			d.fail("%w", err)
			continue
		}
		properties := new(T)
		decoder := json.NewDecoder(bytes.NewReader(resolved))
		if resource.decidesRequests() {
			decoder.DisallowUnknownFields()
		}
		// The decoder goes on past an unknown field, so the known ones are filled in either way.
		if err := decoder.Decode(properties); err != nil {
			if field, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
				d.unmodelled(resource, "the property %s", field)
			} else {
				d.fail("%s: %w", resource.Address(), err)
			}
		}
		if resource.Condition != "" {
			d.unmodelled(resource, "the condition %q", resource.Condition)
		}
		P(properties).setOrigin(resource)
		all[resource.PhysicalID()] = properties
	}
	return all
}

func atMostOne[T any](d *FrontDoor, all map[string]*T) (one *T) {
	if len(all) > 1 {
		d.fail("%s has several APIs or stages, and only one of each is modelled", d.Env.Name)
	}
	for _, one = range all {
		break
	}
	return one
}

func (r *Resource) decidesRequests() bool {
	return strings.HasPrefix(r.Type, "AWS::ApiGateway") || strings.HasPrefix(r.Type, "AWS::WAF") ||
		strings.HasPrefix(r.Type, "AWS::CloudFront::")
}

// noteUnreadResources flags gateway and firewall resources, such as a VPC link, that nothing above read.
func (d *FrontDoor) noteUnreadResources() {
	for _, r := range d.Env.Resources() {
		harmless := r.Type == "AWS::ApiGateway::Deployment" || r.Type == "AWS::ApiGateway::Account"
		if r.decidesRequests() && !harmless && !d.read[r.Type] {
			d.unmodelled(r, "the resource type %s", r.Type)
		}
	}
}

// readFirewall keeps the ACL only if it is associated with the stage; any other protects nothing.
func (d *FrontDoor) readFirewall() {
	firewalls := readAll[Firewall](d, "AWS::WAFv2::WebACL")
	for _, link := range readAll[association](d, "AWS::WAFv2::WebACLAssociation") {
		if d.Stage == nil ||
			!strings.HasSuffix(link.ResourceArn, "/restapis/"+d.Stage.RestAPIID+"/stages/"+d.Stage.StageName) {
			continue
		}
		for _, firewall := range firewalls {
			if firewall.Resource.ARN() == link.WebACLArn {
				d.Firewall = firewall
			}
		}
		if d.Firewall == nil {
			d.unmodelled(link.Resource, "a web ACL from outside these stacks")
		} else if _, err := d.Firewall.Compile(func(reference string) (string, error) { return reference, nil }); err != nil {
			d.unmodelled(d.Firewall.Resource, "%v", err)
		}
	}
}

// Sorted returns a map's values in a fixed order.
func Sorted[T any](byID map[string]T) (values []T) {
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		values = append(values, byID[id])
	}
	return values
}

// PlansOf returns the ids of the plans that the templates put a key on.
func (d *FrontDoor) PlansOf(key *Key) (ids []string) {
	for _, link := range Sorted(d.PlanKeys) {
		if link.KeyID == key.Resource.PhysicalID() {
			ids = append(ids, link.UsagePlanID)
		}
	}
	return ids
}

// URL is the stage's default URL. URLs lists all that answer.
func (d *FrontDoor) URL() names.URL { return names.StageURL("", d.Stage.StageName) }
