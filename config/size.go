package config

import (
	"prices-api/config/routing"
	"prices-api/internal/yamlfile"
)

func (e *Env) checkTemplateSize(file *yamlfile.File) {
	size := 0
	for _, route := range e.Routes {
		if size += route.TemplateBytes(); size > routing.MaxRouteBytes && e.api.Complete {
			file.Errorf(file.Line("apiGatewayRoutes"), "%s does not fit: with it, the routes would outgrow CloudFormation's 1 MB template", yamlfile.Quote(route.Name())).
				Fixf("use fewer or shorter paths, or cache fewer routes that have many parameters")
			return
		}
	}
}
