package lambdacode_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"prices-api/internal/fixture"
	"prices-api/internal/lambdacode"
)

var (
	arm64 = "\x7fELF" + strings.Repeat("\x00", 14) + "\xb7\x00"
	amd64 = "\x7fELF" + strings.Repeat("\x00", 14) + "\x3e\x00"
)

func folderWith(t *testing.T, name, content string) string {
	dir := t.TempDir()
	fixture.Write(t, filepath.Join(dir, name), content)
	return dir
}

func zipWith(t *testing.T, name, content string, mode fs.FileMode) string {
	var archive bytes.Buffer
	writer, header := zip.NewWriter(&archive), &zip.FileHeader{Name: name}
	header.SetMode(mode)
	file, err := writer.CreateHeader(header)
	fixture.Must(t, err)
	_, err = file.Write([]byte(content))
	fixture.Must(t, err)
	fixture.Must(t, writer.Close())
	return filepath.Join(folderWith(t, "code.zip", archive.String()), "code.zip")
}

func TestHandlerKinds(t *testing.T) {
	for name, c := range map[string]struct {
		code string
		want lambdacode.Kind
	}{
		"Go package":    {"./cmd/apidocs", lambdacode.GoPackage},
		"binary folder": {folderWith(t, "bootstrap", arm64), lambdacode.PrebuiltFolder},
		"script folder": {folderWith(t, "bootstrap", "#!/bin/sh\n"), lambdacode.PrebuiltFolder},
		"zip":           {zipWith(t, "bootstrap", arm64, 0o755), lambdacode.PrebuiltZip},
	} {
		t.Run(name, func(t *testing.T) {
			kind, err := lambdacode.KindOf(fixture.Env(t, fixture.Set("apiHandlerCode", c.code)))
			fixture.Must(t, err)
			fixture.Equal(t, "kind", kind, c.want)
		})
	}
}

func TestHandlersThatCannotRun(t *testing.T) {
	for code, want := range map[string]string{
		"./nowhere":                       "does not exist",
		"./config":                        "package config, not main",
		"./cdk.json":                      "neither a folder nor a zip",
		folderWith(t, "main", arm64):      "holds no bootstrap",
		folderWith(t, "bootstrap", ""):    "is empty",
		folderWith(t, "bootstrap", amd64): "EM_X86_64, not arm64",
		folderWith(t, "bootstrap", "\xcf\xfa\xed\xfe"): "Windows or macOS",
		zipWith(t, "bootstrap", amd64, 0o755):          "EM_X86_64, not arm64",
		zipWith(t, "bootstrap", arm64, 0o644):          "not executable",
		zipWith(t, "dist/bootstrap", arm64, 0o755):     "holds no bootstrap",
	} {
		fixture.Contains(
			t,
			fixture.Refusal(t, fixture.Set("apiHandlerCode", code)),
			"production.yaml:5: apiHandlerCode is",
			want,
		)
	}
}
