package flaw

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
)

// NotAllowed says that a field needs the administrator's leave, which a flag gives. The text continues a sentence that the field begins.
func NotAllowed(path *field.Path, flag, format string, args ...any) error {
	return &Flaw{kapacity.ReasonNotAllowed, fmt.Sprintf("%s %s; the administrator allows that with --%s", path, fmt.Sprintf(format, args...), flag)}
}
