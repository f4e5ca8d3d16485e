package config

import (
	"cmp"
	"fmt"
	"slices"
)

// A LayerKind is one of the limits that a request passes.
type LayerKind string

// The layers, in the order that AWS applies them.
const (
	AddressLayer LayerKind = "address limit"
	PlanLayer    LayerKind = "usage plan"
	MethodLayer  LayerKind = "method throttle"
)

// A Layer is a limit on the rate that a caller can sustain.
type Layer struct {
	Kind LayerKind
	Rate float64 // requests a second
}

// A Caller is one address with at most one key.
type Caller struct {
	PlanRate   float64 // 0 without a key
	ManualTier bool
}

// FreeCaller holds a self-service key.
func (e *Env) FreeCaller() Caller { return Caller{PlanRate: e.PlanRate} }

// Binding returns the layer that refuses a caller first as it speeds up on a method.
// A tie goes to the plan, which is the limit that the caller was promised.
func (e *Env) Binding(caller Caller, method Throttle) Layer {
	var layers []Layer
	if caller.PlanRate > 0 {
		layers = append(layers, Layer{PlanLayer, caller.PlanRate})
	}
	if e.AddressLimitEnabled {
		perMinute := e.AddressLimit
		if caller.ManualTier {
			perMinute = e.ManualAddressLimit
		}
		layers = append(layers, Layer{AddressLayer, float64(perMinute) / 60})
	}
	layers = append(layers, Layer{MethodLayer, method.Rate})
	return slices.MinFunc(layers, func(a, b Layer) int { return cmp.Compare(a.Rate, b.Rate) })
}

func (e *Env) limitNotices() (notices []string) {
	if layer := e.Binding(e.FreeCaller(), e.StageThrottle()); layer.Kind == AddressLayer {
		notices = append(notices, fmt.Sprintf(
			"%s: selfServicePlanRateLimit is %s req/s, but addressLimitPerMinute (%d) holds one address to %s req/s, so the address limit binds first",
			e.Name, Figure(e.PlanRate), e.AddressLimit, Figure(layer.Rate)))
	}
	for _, route := range e.Routes {
		if route.Throttle.Rate == 0 && route.Backend != ToPreflight {
			notices = append(notices, fmt.Sprintf("%s: %s is closed: its throttle is 0", e.Name, route.Name()))
		}
	}
	return notices
}
