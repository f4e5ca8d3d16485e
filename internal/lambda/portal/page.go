package portal

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/http"

	"prices-api/config/limits"
	"prices-api/config/names"
	"prices-api/config/routing"
	"prices-api/internal/lambda/settings"
)

// Style and script are inline, so that a page is one request, and allowed by hash, so that nothing else runs.
var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string

	contentSecurityPolicy = fmt.Sprintf(
		"default-src 'none'; style-src %s; script-src %s; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
		hashSource(pageCSS),
		hashSource(pageJS),
	)
)

func hashSource(inline string) string {
	sum := sha256.Sum256([]byte(inline))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func setSecurityHeaders(header http.Header) {
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Strict-Transport-Security", "max-age=31536000")
}

// A page is the signed-out page, unless it has a Problem or a Dashboard.
type page struct {
	Problem   *problem
	Dashboard *dashboard
	NotSetUp  bool

	Settings         settings.Portal
	Home, Docs, Curl string
}

func parsePage() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"count":  limits.Figure[int],
		"rate":   limits.Figure[float64],
		"style":  func() template.CSS { return template.CSS(pageCSS) },
		"script": func() template.JS { return template.JS(pageJS) },
	}).Parse(pageHTML))
}

func (v *visit) render(status int, p page) {
	key := "YOUR_KEY"
	if p.Dashboard != nil {
		key = cmp.Or(p.Dashboard.Key, key)
	}
	p.Settings, p.Home, p.Docs = v.portal.settings, v.path(""), v.url.Path(routing.DocsPath)
	p.Curl = fmt.Sprintf(
		"curl -H '%s: %s' '%s'",
		names.KeyHeader,
		key,
		v.url.Of(cmp.Or(v.portal.settings.Example.Target, "/PATH")),
	)

	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	if err := v.portal.page.Execute(v.w, p); err != nil {
		v.portal.log.Error("cannot render a page", "error", err)
	}
}
