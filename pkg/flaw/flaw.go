// Package flaw describes what is wrong with a spec, in a form that a condition can carry.
package flaw

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
)

// A Flaw is an error that no retry cures: someone has to change an object.
type Flaw struct {
	// Reason is the reason of the condition that reports it.
	Reason  string
	message string
}

func (f *Flaw) Error() string { return f.message }

// Invalid says that a field must be corrected. The text continues a sentence that the field begins.
func Invalid(path *field.Path, format string, args ...any) error {
	return &Flaw{kapacity.ReasonInvalidSpec, path.String() + " " + fmt.Sprintf(format, args...)}
}

// Missing says that a field must be set because of the type beside it.
func Missing[T ~string](path *field.Path, selectedType T) error {
	return Invalid(path, "must be set when the type is %s", selectedType)
}

// NotAllowed says that a field needs the administrator's leave, which a flag gives. The text continues a sentence that the field begins.
func NotAllowed(path *field.Path, flag, format string, args ...any) error {
	return &Flaw{kapacity.ReasonNotAllowed, fmt.Sprintf("%s %s; the administrator allows that with portrait-generator's --%s", path, fmt.Sprintf(format, args...), flag)}
}

// Conflict says that something else holds what an object needs.
func Conflict(format string, args ...any) error {
	return &Flaw{kapacity.ReasonConflict, fmt.Sprintf(format, args...)}
}

// New says anything else that a condition reports under a reason of its own.
func New(reason, format string, args ...any) error {
	return &Flaw{reason, fmt.Sprintf(format, args...)}
}

// Reason returns the reason of the flaw in err, or otherwise if there is none.
func Reason(err error, otherwise string) string {
	if f, ok := errors.AsType[*Flaw](err); ok {
		return f.Reason
	}
	return otherwise
}
