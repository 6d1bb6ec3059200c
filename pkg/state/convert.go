package state

import (
	"encoding/json"
	"fmt"

	"google.golang.org/protobuf/types/known/structpb"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/util/validation/field"

	syncv1 "github.com/bellows-autoscaler/bellows/gen/bellows/sync/v1"
	"github.com/bellows-autoscaler/bellows/pkg/flaw"
	"github.com/bellows-autoscaler/bellows/pkg/stream"
)

// decode returns an object without its spec if that cannot be read, so that its owner can still be told.
func decode[T Object[T]](manifest *syncv1.Manifest) (Entry[T], error) {
	fields := manifest.GetObject().AsMap()
	object, err := fromFields[T](fields)
	if err == nil {
		return Entry[T]{Object: object}, nil
	}
	specFlaw := flaw.Invalid(field.NewPath("spec"), "cannot be read: %v", err)
	delete(fields, "spec")
	object, err = fromFields[T](fields)
	return Entry[T]{Object: object, Flaw: specFlaw}, err
}

func fromFields[T any](fields map[string]any) (object T, err error) {
	data, err := json.Marshal(fields)
	if err == nil {
		err = json.Unmarshal(data, &object)
	}
	return object, err
}

func encode[T any](object T) (*structpb.Struct, error) {
	data, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	fields := &structpb.Struct{}
	return fields, fields.UnmarshalJSON(data)
}

// change returns the compare-and-swap that has the effect of an edit.
func change[T Object[T]](object T, edit func(T)) (*syncv1.Change, error) {
	edited := object.DeepCopy()
	edit(edited)
	before, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	after, err := json.Marshal(edited)
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.CreateMergePatch(before, after)
	if err != nil {
		return nil, fmt.Errorf("compare with the stored object: %w", err)
	}
	c := &syncv1.Change{Key: stream.ObjectKey(KeyOf(object)), ResourceVersion: object.GetResourceVersion(), MergePatch: &structpb.Struct{}}
	return c, c.MergePatch.UnmarshalJSON(patch)
}
