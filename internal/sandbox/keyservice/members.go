package keyservice

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// A member is a key on a plan. As on AWS, it always carries the key's plaintext.
type member struct {
	ID    string `json:"id"`
	Type  string `json:"type"`
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (k *Key) asMember() member { return member{k.ID, "API_KEY", k.Name, k.Value} }

var errSharedStage = conflict("An API Key cannot reference multiple Usage Plans with the same API Stage")

// clashes reports whether another of the key's plans already covers one of the stages.
func (k *Key) clashes(plan *Plan, stages []Stage) bool {
	return slices.ContainsFunc(k.plans, func(other *Plan) bool {
		return other != plan &&
			slices.ContainsFunc(stages, func(stage Stage) bool { return slices.Contains(other.APIStages, stage) })
	})
}

func (k *Key) leave(plan *Plan) {
	k.plans = slices.DeleteFunc(slices.Clone(k.plans), func(other *Plan) bool { return other == plan })
}

func (s *Service) attach(planID, keyID string) error {
	plan, planErr := find(s.plans, planID, "Usage Plan")
	key, keyErr := find(s.keys, keyID, "API Key")
	switch err := cmp.Or(planErr, keyErr); {
	case err != nil:
		return err
	case slices.Contains(key.plans, plan):
		return conflict("API Key already exists in the Usage Plan")
	case key.clashes(plan, plan.APIStages):
		return errSharedStage
	}
	key.plans = append(key.plans, plan)
	return nil
}

func (s *Service) membership(r *http.Request) (*Plan, *Key, error) {
	plan, planErr := s.plan(r)
	key, keyErr := s.key(r)
	if err := cmp.Or(planErr, keyErr); err != nil {
		return nil, nil, err
	}
	if !slices.Contains(key.plans, plan) {
		return nil, nil, apiError{
			http.StatusNotFound,
			"NotFoundException",
			"Invalid Usage Plan Key identifier specified",
		}
	}
	return plan, key, nil
}

func (s *Service) createMember(r *http.Request) (any, error) {
	var body struct{ KeyID, KeyType string }
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	if err := s.attach(r.PathValue("plan"), body.KeyID); err != nil {
		return nil, err
	}
	return s.keys[body.KeyID].asMember(), nil
}

func (s *Service) listMembers(r *http.Request) (any, error) {
	plan, err := s.plan(r)
	if err != nil {
		return nil, err
	}
	prefix := r.URL.Query().Get("name")
	return page(
		r,
		s.keys,
		func(k *Key) bool { return slices.Contains(k.plans, plan) && strings.HasPrefix(k.Name, prefix) },
		(*Key).asMember,
	)
}

func (s *Service) getMember(r *http.Request) (any, error) {
	_, key, err := s.membership(r)
	if err != nil {
		return nil, err
	}
	return key.asMember(), nil
}

func (s *Service) deleteMember(r *http.Request) (any, error) {
	plan, key, err := s.membership(r)
	if err == nil {
		key.leave(plan)
	}
	return nil, err
}
