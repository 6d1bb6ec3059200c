package standin

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

var (
	resourceAPI = metricsv1beta1.SchemeGroupVersion
	customAPI   = customv1beta2.SchemeGroupVersion
	externalAPI = externalv1beta1.SchemeGroupVersion

	// APIs are the metrics APIs that the nodes serve.
	APIs = []schema.GroupVersion{resourceAPI, customAPI, externalAPI}
)

// metricsAPI answers the requests that the API server passes on.
type metricsAPI struct {
	meter     *meter
	gauges    *gauges
	discovery discovery.DiscoveryInterface
	failing   *atomic.Bool
}

func (a *metricsAPI) handler() http.Handler {
	mux := http.NewServeMux()
	for _, api := range APIs {
		mux.HandleFunc("GET /apis/"+api.String(), func(w http.ResponseWriter, _ *http.Request) {
			reply(w, http.StatusOK, metav1.APIResourceList{
				TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
				GroupVersion: api.String(),
				APIResources: a.resources(api),
			})
		})
	}
	route := func(api schema.GroupVersion, path string, answer func(*http.Request) (any, error)) {
		mux.Handle("GET /apis/"+api.String()+path, a.endpoint(answer))
	}
	route(resourceAPI, "/pods", a.listPodMetrics)
	route(resourceAPI, "/namespaces/{namespace}/pods", a.listPodMetrics)
	route(resourceAPI, "/namespaces/{namespace}/pods/{name}", a.getPodMetrics)
	route(customAPI, "/{resource}/{name}/{metric}", a.customMetrics)
	route(customAPI, "/namespaces/{namespace}/{resource}/{name}/{metric}", a.customMetrics)
	route(customAPI, "/namespaces/{name}/metrics/{metric}", func(r *http.Request) (any, error) {
		r.SetPathValue("resource", "namespaces")
		return a.customMetrics(r)
	})
	route(externalAPI, "/namespaces/{namespace}/{metric}", a.externalMetrics)
	return mux
}

func (a *metricsAPI) resources(api schema.GroupVersion) []metav1.APIResource {
	if api == resourceAPI {
		return []metav1.APIResource{{Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: []string{"get", "list"}}}
	}
	prefix, kind := "", "ExternalMetricValueList"
	if api == customAPI {
		prefix, kind = "pods/", "MetricValueList"
	}
	var resources []metav1.APIResource
	for _, g := range a.gauges.all() {
		resources = append(resources, metav1.APIResource{Name: prefix + g.name, Kind: kind, Namespaced: true, Verbs: []string{"get"}})
	}
	return slices.CompactFunc(resources, func(a, b metav1.APIResource) bool { return a.Name == b.Name })
}

// endpoint adds the failure switch, and reports errors as an API server does.
func (a *metricsAPI) endpoint(answer func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := answer(r)
		if a.failing.Load() {
			err = apierrors.NewServiceUnavailable("the stand-in metrics APIs are switched off")
		}
		if err == nil {
			reply(w, http.StatusOK, body)
			return
		}
		refusal, ok := errors.AsType[*apierrors.StatusError](err)
		if !ok {
			refusal = apierrors.NewInternalError(err)
		}
		status := refusal.Status()
		status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		reply(w, int(status.Code), status)
	}
}

func reply(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the caller has left.
}

func selector(r *http.Request, parameter string) (labels.Selector, error) {
	s, err := labels.Parse(r.URL.Query().Get(parameter))
	if err != nil {
		return nil, apierrors.NewBadRequest(parameter + ": " + err.Error())
	}
	return s, nil
}

func typeMeta(api schema.GroupVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: api.String(), Kind: kind}
}
