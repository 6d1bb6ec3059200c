package prom_test

import (
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/bellows-autoscaler/bellows/pkg/prom"
	"github.com/bellows-autoscaler/bellows/pkg/workload"
)

// podPattern is anchored, as Prometheus anchors a matcher.
func podPattern(kind workload.Kind, name string) *regexp.Regexp {
	return regexp.MustCompile("^(?:" + prom.PodPattern(workload.Ref{Kind: kind, Name: name}) + ")$")
}

// generated names a pod as the API server does: the prefix, cut to leave room within 63, and five letters.
func generated(owner string) string {
	prefix := owner + "-"
	return prefix[:min(len(prefix), 58)] + "x7k2z"
}

func TestAPatternMatchesItsPodsAtAnyLengthOfName(t *testing.T) {
	rollout := workload.Kind{Group: "argoproj.io", Kind: "rollout"}
	for length := 1; length <= 70; length++ {
		name := strings.Repeat("a", length)
		pods := map[workload.Kind][]string{workload.ReplicaSet: {generated(name)}, workload.StatefulSet: {name + "-0", name + "-117"}}
		for _, hash := range []string{"4294967295", "301865742", "10000"} {
			pods[workload.Deployment] = append(pods[workload.Deployment], generated(name+"-"+rand.SafeEncodeString(hash)))
		}
		for kind, names := range pods {
			own, custom := podPattern(kind, name), podPattern(rollout, name)
			for _, pod := range names {
				if !own.MatchString(pod) || !custom.MatchString(pod) {
					t.Errorf("%s is not matched by both %s and %s", pod, own, custom)
				}
			}
		}
	}
}

func TestAPatternLeavesOutItsNeighbours(t *testing.T) {
	for _, kind := range []workload.Kind{workload.Deployment, workload.StatefulSet, workload.ReplicaSet, {Kind: "custom"}} {
		pattern := podPattern(kind, "my.web")
		for _, pod := range []string{
			"my.web-db-0", "my.web-db-x7k2z", "my.web-db-5d8f7c9b64-x7k2z", "my.web-canary-x7k2z", "my.web-29466720-x7k2z",
			"my.web2-0", "my-web-0", "my-web-5d8f7c9b64-x7k2z", "not-my.web-5d8f7c9b64-x7k2z", "my.web",
		} {
			if pattern.MatchString(pod) {
				t.Errorf("%s my.web takes in %s", kind.Kind, pod)
			}
		}
	}
}
