package config

import (
	"prices-api/config/routing"
	"prices-api/internal/yamlfile"
)

// room is what the environment's other resources leave for routes.
func (e *Env) room() routing.Size {
	return routing.Size{Paths: routing.MaxPaths, Resources: routing.MaxRouteResources, Bytes: routing.MaxRouteBytes}
}

func (e *Env) checkSize(file *yamlfile.File) {
	size, room := routing.SizeOf(e.Routes), e.room()
	if size.Within(room) || !e.api.Complete {
		return
	}
	file.Errorf(0, "the document does not fit: its routes take %+v, of %+v", size, room).
		Fixf("remove routes, or serve a group of them with one /prefix/{proxy+}")
}
