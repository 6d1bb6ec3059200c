package gate

import (
	"encoding/json"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"
)

// Path is where the webhook is served.
const Path = "/readiness-gate"

// A review holds two versions of a pod, each within the API server's limit of 3 MiB.
const maxReviewBytes = 7 << 20

// Webhook gives labelled pods the gate as they are created, and opens it with
// their first status. It refuses nothing and looks nothing up, so any replica can serve it.
type Webhook struct {
	Clock clock.PassiveClock
}

func (h Webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxReviewBytes)).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "the body must be an AdmissionReview with a request", http.StatusBadRequest)
		return
	}
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	if patch, err := mutate(review.Request, h.Clock.Now()); err != nil {
		response.Warnings = []string{"Bellows left the pod's readiness gate alone: " + err.Error()}
	} else if patch != nil {
		response.Patch, response.PatchType = patch, new(admissionv1.PatchTypeJSONPatch)
	}
	w.Header().Set("Content-Type", "application/json")
	// If the API server has stopped listening, it admits the pod as it is.
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response})
}

// mutate returns a JSON patch, or nil.
func mutate(request *admissionv1.AdmissionRequest, now time.Time) ([]byte, error) {
	var pod, old corev1.Pod
	if err := json.Unmarshal(request.Object.Raw, &pod); err != nil {
		return nil, err
	}
	switch {
	case pod.Labels[InjectLabel] != "true":
		return nil, nil
	case request.Operation == admissionv1.Create && !Has(&pod):
		// The condition cannot be set here as well: the API server discards the status of a new pod.
		return appending("/spec/readinessGates", pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: Condition})
	case request.SubResource == "status" && Unset(&pod):
		if err := json.Unmarshal(request.OldObject.Raw, &old); err != nil {
			return nil, err
		}
		// A writer that drops the condition must not put a parked pod back in traffic.
		return appending("/status/conditions", pod.Status.Conditions, Switched(!Closed(&old), now))
	default:
		return nil, nil
	}
}

func appending[T any](path string, list []T, item T) ([]byte, error) {
	operation := map[string]any{"op": "add", "path": path + "/-", "value": item}
	if len(list) == 0 {
		operation["path"], operation["value"] = path, []T{item}
	}
	return json.Marshal([]any{operation})
}
