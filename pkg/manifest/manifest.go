// Package manifest reads IHPAs from files, and refuses what a cluster's schema would.
package manifest

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	yamlstream "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/bellows-autoscaler/bellows/deploy"
	kapacity "github.com/bellows-autoscaler/bellows/pkg/apis/kapacity/v1alpha1"
	"github.com/bellows-autoscaler/bellows/pkg/quantity"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 8 << 20

// A Document is an IHPA that has been found in a file, and not checked yet.
type Document struct {
	Name string
	json []byte
}

type envelope struct {
	metav1.TypeMeta
	Metadata struct{ Name string }
	Items    []json.RawMessage
}

// FindIHPAs returns the IHPAs in YAML or JSON, which may hold several documents, lists and other kinds.
func FindIHPAs(r io.Reader) ([]Document, error) {
	limited := &io.LimitedReader{R: r, N: MaxBytes + 1}
	documents := yamlstream.NewYAMLReader(bufio.NewReader(transform.NewReader(limited, unicode.BOMOverride(transform.Nop))))
	var found []Document
	for n := 1; ; n++ {
		text, err := documents.Read()
		switch {
		case limited.N == 0:
			return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxBytes>>20)
		case errors.Is(err, io.EOF):
			return found, nil
		case err != nil:
			return nil, err
		}
		data, err := yaml.YAMLToJSONStrict(text)
		if err == nil {
			found, err = appendIHPAs(found, data)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", n, err)
		}
	}
}

func appendIHPAs(found []Document, data []byte) (_ []Document, err error) {
	var object envelope
	if json.Unmarshal(data, &object) != nil {
		return nil, errors.New("it is not a Kubernetes object")
	}
	if object.Kind == kapacity.KindIHPA {
		return append(found, Document{Name: object.Metadata.Name, json: data}), nil
	}
	for _, item := range object.Items {
		if found, err = appendIHPAs(found, item); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Decode checks the IHPA against its CRD. A field that is missing or misspelled would otherwise be read as zero.
func (d Document) Decode() (*kapacity.IntelligentHorizontalPodAutoscaler, error) {
	var fields map[string]any
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(d.json, &fields); err != nil {
		return nil, err
	}
	if err := quantity.Check[kapacity.IntelligentHorizontalPodAutoscaler](fields); err != nil {
		return nil, err
	}
	ihpa := &kapacity.IntelligentHorizontalPodAutoscaler{}
	unknownFields, err := strictjson.UnmarshalStrict(d.json, ihpa)
	if err = errors.Join(append(unknownFields, err)...); err != nil {
		return nil, err
	}
	if ihpa.APIVersion != kapacity.GroupVersion.String() {
		return nil, fmt.Errorf("apiVersion is %q: it must be %s", ihpa.APIVersion, kapacity.GroupVersion)
	}
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct{ OpenAPIV3Schema spec.Schema }
			}
		}
	}
	if err := yaml.Unmarshal(deploy.IHPADefinition, &crd); err != nil {
		return nil, err
	}
	dropNulls(fields)
	result := validate.NewSchemaValidator(&crd.Spec.Versions[0].Schema.OpenAPIV3Schema, nil, "", strfmt.Default).Validate(fields)
	return ihpa, errors.Join(result.Errors...)
}

// dropNulls takes a key without a value for an absent one, as the API server does.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if dropNulls(member); member == nil {
				delete(value, key)
			}
		}
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}
