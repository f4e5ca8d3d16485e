package keyservice

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net/http"
	"path"
	"strings"

	"prices-api/config/limits"
)

func (s *Service) addKey(key *Key) error {
	key.ID, key.Value = cmp.Or(key.ID, newID(10)), cmp.Or(key.Value, (rand.Text() + rand.Text())[:40])
	switch {
	case len(key.Value) < 20 || len(key.Value) > 128:
		return badRequest("API Key value should be 20 to 128 characters")
	case s.byValue[key.Value] != nil:
		return conflict("API Key already exists")
	case len(s.keys) >= limits.MaxKeys:
		return limitExceeded("Maximum number of API keys reached")
	}
	key.serial, key.CreatedDate = s.nextSerial(), s.now().Unix()
	s.keys[key.ID], s.byValue[key.Value] = key, key
	return nil
}

func (s *Service) key(r *http.Request) (*Key, error) {
	return find(s.keys, r.PathValue("key"), "API Key")
}

func (k *Key) shown(withValue bool) Key {
	shown := *k
	if !withValue {
		shown.Value = ""
	}
	return shown
}

func flag(r *http.Request, name string) bool {
	return strings.EqualFold(r.URL.Query().Get(name), "true")
}

func (s *Service) createKey(r *http.Request) (any, error) {
	var body struct {
		Key
		GenerateDistinctID bool
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	body.ID = ""
	return &body.Key, s.addKey(&body.Key)
}

func (s *Service) listKeys(r *http.Request) (any, error) {
	prefix, withValues := r.URL.Query().Get("name"), flag(r, "includeValues")
	return page(
		r,
		s.keys,
		func(k *Key) bool { return strings.HasPrefix(k.Name, prefix) },
		func(k *Key) Key { return k.shown(withValues) },
	)
}

func (s *Service) getKey(r *http.Request) (any, error) {
	key, err := s.key(r)
	if err != nil {
		return nil, err
	}
	return key.shown(flag(r, "includeValue")), nil
}

func (s *Service) updateKey(r *http.Request) (any, error) {
	key, err := s.key(r)
	patches, decodeErr := decodePatches(r)
	if err := cmp.Or(err, decodeErr); err != nil {
		return nil, err
	}
	changed := *key
	for _, p := range patches {
		switch p.Op + " " + p.Path {
		case "replace /enabled":
			changed.Enabled = strings.EqualFold(p.Value, "true")
		case "replace /name":
			changed.Name = p.Value
		case "replace /description":
			changed.Description = p.Value
		default:
			return nil, p.refuse()
		}
	}
	*key = changed
	return key.shown(false), nil
}

func (s *Service) deleteKey(r *http.Request) (any, error) {
	key, err := s.key(r)
	if err == nil {
		delete(s.keys, key.ID)
		delete(s.byValue, key.Value)
	}
	return nil, err
}

type tagList struct {
	Tags map[string]string `json:"tags"`
}

func (s *Service) tagsOf(r *http.Request) (*map[string]string, error) {
	kind, id := path.Split(r.PathValue("arn"))
	if plan := s.plans[id]; plan != nil && strings.HasSuffix(kind, "/usageplans/") {
		return &plan.Tags, nil
	}
	key, err := find(s.keys, id, "resource")
	if err != nil {
		return nil, err
	}
	return &key.Tags, nil
}

func (s *Service) getTags(r *http.Request) (any, error) {
	tags, err := s.tagsOf(r)
	if err != nil {
		return nil, err
	}
	return tagList{*tags}, nil
}

// changeTags replaces the map instead of editing it, since copies of the key share it.
func (s *Service) changeTags(r *http.Request) (any, error) {
	tags, err := s.tagsOf(r)
	if err != nil {
		return nil, err
	}
	changed := tagList{map[string]string{}}
	maps.Copy(changed.Tags, *tags)
	if r.Method == http.MethodPut {
		if err := decode(r, &changed); err != nil {
			return nil, err
		}
	}
	for _, name := range r.URL.Query()["tagKeys"] {
		delete(changed.Tags, name)
	}
	*tags = changed.Tags
	return nil, nil
}
