package stacks

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"prices-api/config"
	"prices-api/internal/lambdacode"
)

// Synth writes the cloud assembly. It asks for the code only once Node is up, so that the two overlap.
func Synth(envs []*config.Env, waitForCode func() (lambdacode.Bundles, error)) (err error) {
	if _, err := exec.LookPath(cmp.Or(os.Getenv("JSII_NODE"), "node")); err != nil {
		return errors.New("the CDK needs Node.js, and there is no node on the PATH\n  install Node 22 or later; `pricesctl check` validates config without it")
	}
	defer jsii.Close()
	defer func() {
		// jsii reports the CDK's errors as panics.
		if failure := recover(); failure != nil {
			message, _, _ := strings.Cut(fmt.Sprint(failure), "\n    at ")
			err = fmt.Errorf("the CDK stopped: %s", message)
		}
	}()

	app := awscdk.NewApp(nil)
	code, err := waitForCode()
	if err != nil {
		return err
	}
	for _, env := range envs {
		Add(app, env, code)
	}
	app.Synth(nil)
	return nil
}
