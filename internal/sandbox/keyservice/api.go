package keyservice

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"prices-api/internal/sandbox/faults"
)

// An operation is one call of the control plane. It runs under the service's lock.
type operation struct {
	name, pattern string
	status        int
	run           func(*Service, *http.Request) (any, error)
}

var operations = []operation{
	{"CreateApiKey", "POST /apikeys", 201, (*Service).createKey},
	{"GetApiKeys", "GET /apikeys", 200, (*Service).listKeys},
	{"GetApiKey", "GET /apikeys/{key}", 200, (*Service).getKey},
	{"UpdateApiKey", "PATCH /apikeys/{key}", 200, (*Service).updateKey},
	{"DeleteApiKey", "DELETE /apikeys/{key}", 202, (*Service).deleteKey},
	{"CreateUsagePlan", "POST /usageplans", 201, (*Service).createPlan},
	{"GetUsagePlans", "GET /usageplans", 200, (*Service).listPlans},
	{"GetUsagePlan", "GET /usageplans/{plan}", 200, (*Service).getPlan},
	{"UpdateUsagePlan", "PATCH /usageplans/{plan}", 200, (*Service).updatePlan},
	{"DeleteUsagePlan", "DELETE /usageplans/{plan}", 202, (*Service).deletePlan},
	{"CreateUsagePlanKey", "POST /usageplans/{plan}/keys", 201, (*Service).createMember},
	{"GetUsagePlanKeys", "GET /usageplans/{plan}/keys", 200, (*Service).listMembers},
	{"GetUsagePlanKey", "GET /usageplans/{plan}/keys/{key}", 200, (*Service).getMember},
	{"DeleteUsagePlanKey", "DELETE /usageplans/{plan}/keys/{key}", 202, (*Service).deleteMember},
	{"GetUsage", "GET /usageplans/{plan}/usage", 200, (*Service).getUsage},
	{"UpdateUsage", "PATCH /usageplans/{plan}/keys/{key}/usage", 200, (*Service).updateUsage},
	{"GetTags", "GET /tags/{arn...}", 200, (*Service).getTags},
	{"TagResource", "PUT /tags/{arn...}", 204, (*Service).changeTags},
	{"UntagResource", "DELETE /tags/{arn...}", 204, (*Service).changeTags},
}

func (s *Service) route() {
	s.mux = http.NewServeMux()
	for _, op := range operations {
		s.mux.HandleFunc(op.pattern, func(w http.ResponseWriter, r *http.Request) {
			body, err := s.perform(op, r)
			if failure, ok := errors.AsType[apiError](err); ok {
				faults.WriteError(w, failure.status, failure.code, failure.message)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(op.status)
			_, _ = w.Write(body) // it fails only if the caller has gone
		})
	}
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		faults.WriteError(
			w,
			http.StatusBadRequest,
			"BadRequestException",
			"The sandbox models only keys, usage plans and usage",
		)
	})
}

func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Operation returns AWS's name for a request.
func (s *Service) Operation(r *http.Request) string {
	_, pattern := s.mux.Handler(r)
	if i := slices.IndexFunc(operations, func(op operation) bool { return op.pattern == pattern }); i >= 0 {
		return operations[i].name
	}
	return ""
}

func (s *Service) perform(op operation, r *http.Request) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range []string{"", op.name} {
		if limit := s.limits[name]; limit != nil && !limit.AllowN(s.now(), 1) {
			return nil, apiError{http.StatusTooManyRequests, "TooManyRequestsException", "Too Many Requests"}
		}
	}
	result, err := op.run(s, r)
	if err != nil || result == nil {
		return nil, err
	}
	return json.Marshal(result)
}

type apiError struct {
	status        int
	code, message string
}

func (e apiError) Error() string { return e.message }

func badRequest(format string, args ...any) error {
	return apiError{http.StatusBadRequest, "BadRequestException", fmt.Sprintf(format, args...)}
}

func conflict(message string) error {
	return apiError{http.StatusConflict, "ConflictException", message}
}

func limitExceeded(message string) error {
	return apiError{http.StatusTooManyRequests, "LimitExceededException", message}
}

func find[T any](all map[string]*T, id, kind string) (*T, error) {
	if all[id] == nil {
		return nil, apiError{http.StatusNotFound, "NotFoundException", "Invalid " + kind + " identifier specified"}
	}
	return all[id], nil
}

// decode refuses fields that we do not know, so that nothing is silently left unenforced.
func decode(r *http.Request, into any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return badRequest("Invalid, or not modelled by the sandbox: %v", err)
	}
	return nil
}

type patch struct{ Op, Path, Value string }

func decodePatches(r *http.Request) ([]patch, error) {
	var body struct{ PatchOperations []patch }
	err := decode(r, &body)
	return body.PatchOperations, err
}

func (p patch) refuse() error { return badRequest("Invalid patch: %s %s", p.Op, p.Path) }

// Things are listed in the order they were made, and a position is the serial number last seen.
type numbered interface{ number() int }

func (k *Key) number() int  { return k.serial }
func (p *Plan) number() int { return p.serial }

func inOrder[T numbered](all map[string]T) []T {
	return slices.SortedFunc(maps.Values(all), func(a, b T) int { return a.number() - b.number() })
}

type listing[T any] struct {
	Items    []T    `json:"item"`
	Position string `json:"position,omitempty"`
}

// page returns the wanted part of a listing, in the form that show gives each item.
func page[T numbered, Shown any](
	r *http.Request,
	all map[string]T,
	wanted func(T) bool,
	show func(T) Shown,
) (listing[Shown], error) {
	const defaultSize, maxSize = 25, 500
	list := listing[Shown]{Items: []Shown{}}
	size, sizeErr := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), strconv.Itoa(defaultSize)))
	after, positionErr := strconv.Atoi(cmp.Or(r.URL.Query().Get("position"), "0"))
	if sizeErr != nil || positionErr != nil || size < 1 {
		return list, badRequest("Invalid limit or position")
	}
	for _, item := range inOrder(all) {
		if item.number() <= after || !wanted(item) {
			continue
		}
		if len(list.Items) == min(size, maxSize) {
			list.Position = strconv.Itoa(after)
			break
		}
		list.Items, after = append(list.Items, show(item)), item.number()
	}
	return list, nil
}
