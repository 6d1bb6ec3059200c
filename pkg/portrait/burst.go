package portrait

import (
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bellows-autoscaler/bellows/pkg/pods"
)

const (
	largestFactor = 100
	longestHold   = 24 * time.Hour
)

// Burst holds the settings of a portrait that speaks only when the load jumps.
type Burst struct {
	// Threshold is the multiple of the online count from which a proposal is a burst.
	Threshold float64
	// Headroom multiplies that proposal.
	Headroom float64
	// Hold is how long the count stands after the last such proposal.
	Hold time.Duration
}

func parseBurst(path *field.Path, config *runtime.RawExtension) (*Burst, error) {
	b := &Burst{Threshold: 1.5, Headroom: 1.2, Hold: 5 * time.Minute}
	return b, parseConfig(path, config, "Burst", map[string]setting{
		// At 1 a steady load would be a burst, and its headroom would never be given back.
		"threshold": {"a factor above 1 and up to 100, such as 1.5", func(text string) bool { return setFactor(&b.Threshold, text) && b.Threshold > 1 }},
		"headroom":  {"a factor from 1 to 100, such as 1.2", func(text string) bool { return setFactor(&b.Headroom, text) }},
		"hold": {"a duration from 1s to 24h, such as 5m", func(text string) bool {
			var err error
			b.Hold, err = time.ParseDuration(text)
			return err == nil && b.Hold >= time.Second && b.Hold <= longestHold
		}},
	})
}

func setFactor(factor *float64, text string) bool {
	var err error
	*factor, err = strconv.ParseFloat(text, 64)
	return err == nil && *factor >= 1 && *factor <= largestFactor
}

func (r Recipe) composeBurst(earlier Portrait, needs []Need, online int32, now time.Time) Portrait {
	proposed := Recipe{}.Compose(Portrait{}, needs, online, now)
	proposal, _, _ := proposed.At(now)
	next := Portrait{Known: proposed.Known, Intermittent: true, Message: "there is no burst"}
	switch _, _, holding := earlier.At(now); {
	// A proposal is never below one, so against no pods even no load would be a burst.
	case proposal >= pods.Enough(r.Burst.Threshold*float64(max(online, 1))):
		next.Curve = Curve{{Replicas: pods.Enough(r.Burst.Headroom * float64(proposal))}}
		next.Ends = now.Add(r.Burst.Hold + time.Second - 1).Truncate(time.Second) // A status has whole seconds.
	case holding:
		next.Curve, next.Ends = earlier.Curve, earlier.Ends
	}
	switch {
	case !next.Known:
		next.Message = proposed.Message
	case len(next.Curve) > 0:
		next.Message = fmt.Sprintf("a burst, held for %v after its last sign", r.Burst.Hold)
	}
	return next
}
