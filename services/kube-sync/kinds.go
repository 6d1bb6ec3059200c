package kubesync

import (
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	commonv1 "github.com/bellows-autoscaler/bellows/gen/bellows/common/v1"
	syncv1 "github.com/bellows-autoscaler/bellows/gen/bellows/sync/v1"
	bellows "github.com/bellows-autoscaler/bellows/pkg/apis/bellows/v1alpha1"
	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/service"
)

type kind struct {
	name, short string
	resource    schema.GroupVersionResource
	// statusOwner is the one service that may write the status.
	statusOwner string
}

var kinds = []kind{
	{kapacity.KindIHPA, "ihpa", kapacity.GroupVersion.WithResource("intelligenthorizontalpodautoscalers"), service.ReplicaController},
	{kapacity.KindHorizontalPortrait, "hp", kapacity.GroupVersion.WithResource("horizontalportraits"), service.PortraitGenerator},
	{kapacity.KindReplicaProfile, "rp", kapacity.GroupVersion.WithResource("replicaprofiles"), service.ReplicaController},
	{bellows.KindBrake, "brake", bellows.GroupVersion.WithResource("brakes"), service.ReplicaController},
}

func findKind(name string) (kind, error) {
	var known []string
	for _, k := range kinds {
		if slices.Contains([]string{strings.ToLower(k.name), k.short, k.resource.Resource}, strings.ToLower(name)) {
			return k, nil
		}
		known = append(known, k.name+" ("+k.short+")")
	}
	return kind{}, status.Errorf(codes.InvalidArgument, "kind %q is not one of %s", name, strings.Join(known, ", "))
}

// at returns the client for one object of the kind.
func (k kind) at(client dynamic.Interface, namespace, name string) (dynamic.ResourceInterface, error) {
	if err := checkKey(namespace, name); err != nil {
		return nil, err
	}
	return client.Resource(k.resource).Namespace(namespace), nil
}

// manifest wraps the result of a call to the API server.
func (k kind) manifest(object *unstructured.Unstructured, err error) (*syncv1.Manifest, error) {
	if err != nil {
		return nil, toStatus(err)
	}
	fields, err := structpb.NewStruct(object.Object)
	if err != nil {
		return nil, status.Errorf(codes.Internal, "convert %s: %v", object.GetName(), err)
	}
	// kubectl hides these too. They are often larger than all the rest.
	delete(fields.GetFields()["metadata"].GetStructValue().GetFields(), "managedFields")
	return &syncv1.Manifest{Kind: k.name, Key: &commonv1.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetName()}, Object: fields}, nil
}
