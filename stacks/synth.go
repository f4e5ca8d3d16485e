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
// The caller must close jsii.
func Synth(envs []*config.Env, waitForCode func() (lambdacode.Bundles, error)) (err error) {
	if _, err := exec.LookPath(cmp.Or(os.Getenv("JSII_NODE"), "node")); err != nil {
		return errors.New("the CDK needs Node.js, and there is no node on the PATH\n  install Node 22 or later; `pricesctl check` validates config without it")
	}
	if err := TuneNode(); err != nil {
		return err
	}
	defer func() {
		// jsii reports the CDK's errors as panics.
		if failure := recover(); failure != nil {
			message, _, _ := strings.Cut(fmt.Sprint(failure), "\n    at ")
			err = fmt.Errorf("the CDK stopped: %s", message)
		}
	}()

	// Under jsii, a construct's stack trace holds nothing but jsii.
	app := awscdk.NewApp(&awscdk.AppProps{StackTraces: jsii.Bool(false)})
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

// TuneNode must come before the first call to the CDK, with the project as the working directory.
func TuneNode() error {
	// jsii copied the environment when the program started. Closing it, before it has run Node, makes it look again.
	defer jsii.Close()
	const jsiiDefault = "--max-old-space-size=4069" // which jsii drops once NODE_OPTIONS is set
	return os.Setenv("NODE_OPTIONS", cmp.Or(os.Getenv("NODE_OPTIONS"), jsiiDefault)+" --require ./stacks/validator.js")
}
