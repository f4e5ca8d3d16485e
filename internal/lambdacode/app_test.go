package lambdacode_test

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"prices-api/config/names"
	"prices-api/internal/fixture"
)

// These tests run the whole app, as the CDK CLI does, since that is the only way that code gets built.

// synth returns the assembly, and the bootstrap of its handler.
func synth(t *testing.T, edits ...fixture.Edit) (dir, bootstrap string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "cdk out")
	if output, err := fixture.App(t, fixture.Config(t, edits...), dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	asset := fixture.FrontDoor(t, dir).Functions["prices-production-api-handler"].Resource.Metadata["aws:asset:path"]
	return dir, filepath.Join(dir, asset.(string), names.Bootstrap)
}

func codeKeys(t *testing.T, dir string) map[string]string {
	keys := map[string]string{}
	for name, function := range fixture.FrontDoor(t, dir).Functions {
		keys[name] = function.Code.S3Key
	}
	return keys
}

func TestSameInputsGiveTheSameAssemblyAndOtherLimitsANewDocument(t *testing.T) {
	first, _ := synth(t)
	second, _ := synth(t)
	for _, file := range []string{"Compute.template.json", "Compute.assets.json", "ApiGateway.template.json"} {
		fixture.Equal(
			t,
			file,
			fixture.Read(t, filepath.Join(second, "Prices-production-"+file)),
			fixture.Read(t, filepath.Join(first, "Prices-production-"+file)),
		)
	}
	edited, _ := synth(t, fixture.Set("selfServicePlanMonthlyQuota", "7"))
	for name, key := range codeKeys(t, edited) {
		fixture.Equal(t, name+" changes", key != codeKeys(t, first)[name], name == "prices-production-apidocs")
	}
}

func TestAGoPackageIsRebuiltWhenItChanges(t *testing.T) {
	module := filepath.Join(t.TempDir(), "my backend")
	fixture.Write(t, filepath.Join(module, "go.mod"), "module backend\n")
	for architecture, machine := range map[string]elf.Machine{"arm64": elf.EM_AARCH64, "x86_64": elf.EM_X86_64} {
		word := "version for " + architecture
		fixture.Write(t, filepath.Join(module, "main.go"), `package main; func main() { println("`+word+`") }`)
		dir, bootstrap := synth(
			t,
			fixture.Set("apiHandlerCode", module),
			fixture.Set("apiHandlerArchitecture", architecture),
		)
		binary, err := elf.NewFile(strings.NewReader(fixture.Read(t, bootstrap)))
		fixture.Must(t, err)
		fixture.Equal(
			t,
			"built for the architecture, from this source, and not labelled as the sample",
			[]any{
				binary.Machine,
				strings.Contains(fixture.Read(t, bootstrap), word),
				fixture.Find(t, fixture.FrontDoor(t, dir), "ApiHandlerFunction").Program(),
			},
			[]any{machine, true, names.Custom},
		)
	}
	fixture.Write(t, filepath.Join(module, "main.go"), "package main; func main() { broken }")
	fixture.Contains(
		t,
		failure(t, fixture.App(t, fixture.Config(t, fixture.Set("apiHandlerCode", module)), t.TempDir())),
		"undefined: broken",
	)
}

func TestAPrebuiltBootstrapGetsItsExecutableBitBack(t *testing.T) {
	folder := t.TempDir()
	fixture.Write(t, filepath.Join(folder, names.Bootstrap), "#!/bin/sh\n")
	_, bootstrap := synth(t, fixture.Set("apiHandlerCode", folder))
	info, err := os.Stat(bootstrap)
	fixture.Must(t, err)
	fixture.Equal(t, "mode", info.Mode().Perm(), 0o755)
}

func failure(t *testing.T, app *exec.Cmd) string {
	t.Helper()
	output, err := app.CombinedOutput()
	fixture.Fails(t, err, "exit status 1")
	fixture.Lacks(t, string(output), "goroutine", "panic", "    at ")
	return string(output)
}

func TestFailuresAreShortMessages(t *testing.T) {
	withoutNode := func(edits ...fixture.Edit) *exec.Cmd {
		app := fixture.App(t, fixture.Config(t, edits...), t.TempDir())
		app.Env = append(app.Env, "JSII_NODE=no-such-node")
		return app
	}
	fixture.Contains(t, failure(t, withoutNode()), "the CDK needs Node.js")
	fixture.Contains(t, failure(t, withoutNode(fixture.Set("selfServicePlanRateLimit", "21"))), "above one tenth")

	notAFolder := filepath.Join(t.TempDir(), "file")
	fixture.Write(t, notAFolder, "")
	fixture.Contains(t, failure(t, fixture.App(t, fixture.Config(t), notAFolder)), "the CDK stopped: ")
}
