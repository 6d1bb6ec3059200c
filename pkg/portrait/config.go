package portrait

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bellows-autoscaler/bellows/pkg/flaw"
)

// A setting is one entry of an algorithm's config.
type setting struct {
	mustBe string
	// set stores a value, and reports whether it is valid.
	set func(text string) bool
}

// parseConfig refuses unknown names, since a misspelled one would pass for the default.
func parseConfig(path *field.Path, config *runtime.RawExtension, algorithm string, settings map[string]setting) error {
	if config == nil {
		return nil
	}
	var values map[string]json.RawMessage
	if err := json.Unmarshal(config.Raw, &values); err != nil {
		return flaw.Invalid(path, "must be a map of settings")
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		s, known := settings[name]
		if !known {
			return flaw.Invalid(path.Child(name), "is not among the settings of %s: %s", algorithm, strings.Join(slices.Sorted(maps.Keys(settings)), ", "))
		}
		if !s.set(strings.Trim(string(values[name]), `"`)) { // Templates often quote numbers.
			return flaw.Invalid(path.Child(name), "is %s: it must be %s", values[name], s.mustBe)
		}
	}
	return nil
}
