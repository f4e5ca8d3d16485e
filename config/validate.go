package config

import (
	"regexp"
	"slices"
	"strings"

	"prices-api/config/names"
	"prices-api/internal/yamlfile"
)

var cacheSizesGB = []float64{0.5, 1.6, 6.1, 13.5, 28.4, 58.2, 118, 237}

// validate applies the rules that a field's own bounds cannot express.
func (e *Env) validate(file *yamlfile.File) {
	e.checkPlan(file)
	e.checkAddressLimits(file)
	e.checkTokenVersions(file)
	e.checkHandlerEnvironment(file)
	if !slices.Contains(cacheSizesGB, e.Settings.CacheSizeGB) {
		file.FieldErrorf("apiGatewayCacheSizeGb", "is %s, a size that AWS does not offer", yamlfile.Decimal(e.Settings.CacheSizeGB)).
			Fixf("set it to one of %v", cacheSizesGB)
	}
}

func (e *Env) checkAddressLimits(file *yamlfile.File) {
	const field = "addressLimitManualTierPerMinute"
	switch {
	case !file.Has(field):
		e.Settings.ManualAddressLimit = max(e.Settings.ManualAddressLimit, e.Settings.AddressLimit)
	case file.ProblemWith(field) != nil:
		file.ProblemWith(field).Fixf("set it to a whole number from %d to 2000000000", e.Settings.AddressLimit)
	case e.Settings.ManualAddressLimit < e.Settings.AddressLimit:
		file.FieldErrorf(field, "is %d, below addressLimitPerMinute (%d)", e.Settings.ManualAddressLimit, e.Settings.AddressLimit).
			Fixf("set it to %d or more; a paying customer should not get less than anyone else", e.Settings.AddressLimit)
	}
}

func (e *Env) checkTokenVersions(file *yamlfile.File) {
	const field, most = "internalTokenVersions", 4
	versions := slices.Compact(slices.Sorted(slices.Values(e.Settings.TokenVersions)))
	if !slices.Contains(versions, 0) &&
		(len(versions) == 0 || len(versions) > most || len(versions) != len(e.Settings.TokenVersions)) {
		file.FieldErrorf(field, "is %v", e.Settings.TokenVersions).
			Fixf("list from 1 to %d different versions, such as [1], or [1, 2] during a rotation", most)
	}
	e.Settings.TokenVersions = versions
}

var (
	variableName      = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]+$`)
	reservedVariables = strings.Fields(names.PlanIDVariable + `
		AWS_ACCESS_KEY AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_REGION AWS_DEFAULT_REGION
		AWS_EXECUTION_ENV AWS_LAMBDA_FUNCTION_NAME AWS_LAMBDA_FUNCTION_MEMORY_SIZE AWS_LAMBDA_FUNCTION_VERSION
		AWS_LAMBDA_INITIALIZATION_TYPE AWS_LAMBDA_LOG_GROUP_NAME AWS_LAMBDA_LOG_STREAM_NAME AWS_LAMBDA_RUNTIME_API
		LAMBDA_TASK_ROOT LAMBDA_RUNTIME_DIR`)
)

func (e *Env) checkHandlerEnvironment(file *yamlfile.File) {
	const field, lambdaLimit, jsonOverhead = "apiHandlerEnvironment", 4096, len(`"":"",`)
	size := len(names.PlanIDVariable) + len(e.Names.PlanIDParameter()) + jsonOverhead
	for name, value := range e.Settings.HandlerEnvironment {
		size += len(name) + len(value) + jsonOverhead
		if !variableName.MatchString(name) {
			file.FieldErrorf(field+"."+name, "is not a name that Lambda accepts").
				Fixf("use two or more letters, digits and underscores, starting with a letter")
		} else if slices.Contains(reservedVariables, name) {
			file.FieldErrorf(field+"."+name, "is set for you and cannot be overridden").Fixf("remove it")
		}
	}
	if size > lambdaLimit {
		file.FieldErrorf(field, "takes %d bytes, above Lambda's limit of %d", size, lambdaLimit).
			Fixf("move long values into the handler's package")
	}
}
