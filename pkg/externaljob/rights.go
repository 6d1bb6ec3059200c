package externaljob

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bellows-autoscaler/bellows/pkg/flaw"
)

// The fields that give a pod no rights, or that are checked one by one. They are
// listed, and not the dangerous ones, so that what Kubernetes adds later starts out closed.
var (
	podFields = strings.Fields(`containers initContainers volumes restartPolicy terminationGracePeriodSeconds activeDeadlineSeconds
		serviceAccountName serviceAccount automountServiceAccountToken imagePullSecrets securityContext resources os hostUsers
		nodeSelector affinity tolerations topologySpreadConstraints schedulerName schedulingGates readinessGates
		dnsPolicy dnsConfig hostname subdomain hostAliases setHostnameAsFQDN enableServiceLinks shareProcessNamespace`)
	containerFields = strings.Fields(`name image imagePullPolicy command args workingDir ports env envFrom resources resizePolicy
		restartPolicy restartPolicyRules volumeMounts volumeDevices livenessProbe readinessProbe startupProbe lifecycle securityContext
		terminationMessagePath terminationMessagePolicy stdin stdinOnce tty`)
	securityFields = strings.Fields(`runAsUser runAsGroup runAsNonRoot fsGroup fsGroupChangePolicy supplementalGroups supplementalGroupsPolicy
		readOnlyRootFilesystem allowPrivilegeEscalation capabilities seccompProfile appArmorProfile`)
	volumeFields     = strings.Fields("name configMap downwardAPI emptyDir image persistentVolumeClaim projected secret")
	projectionFields = strings.Fields("clusterTrustBundle configMap downwardAPI secret serviceAccountToken")
)

// A review finds the first thing in a job that its namespace has not been granted.
type review struct {
	Policy
	namespace string
	refusal   error
}

func (r *review) job(path *field.Path, job *batchv1.JobSpec) {
	// A selector of its own would let the Job adopt, and then delete, other pods.
	r.privilegeIf(job.ManualSelector != nil && *job.ManualSelector, path.Child("manualSelector"))
	for _, key := range slices.Sorted(maps.Keys(job.Template.Annotations)) {
		r.privilegeIf(strings.HasPrefix(key, corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix),
			path.Child("template", "metadata", "annotations").Key(key))
	}
	r.pod(path.Child("template", "spec"), &job.Template.Spec)
}

func (r *review) pod(path *field.Path, pod *corev1.PodSpec) {
	r.granted(path.Child("serviceAccountName"), "service account", pod.ServiceAccountName, r.ServiceAccounts, flagServiceAccounts)
	r.only(path, pod, podFields)
	if security := pod.SecurityContext; security != nil {
		r.only(path.Child("securityContext"), security, securityFields)
		r.profiles(path.Child("securityContext"), security.SeccompProfile, security.AppArmorProfile)
	}
	for i, secret := range pod.ImagePullSecrets {
		r.secret(path.Child("imagePullSecrets").Index(i), secret.Name)
	}
	for i := range pod.Volumes {
		r.volume(path.Child("volumes").Index(i), &pod.Volumes[i])
	}
	for i := range pod.InitContainers {
		r.container(path.Child("initContainers").Index(i), &pod.InitContainers[i])
	}
	for i := range pod.Containers {
		r.container(path.Child("containers").Index(i), &pod.Containers[i])
	}
}

func (r *review) volume(path *field.Path, volume *corev1.Volume) {
	r.only(path, volume, volumeFields)
	if volume.Secret != nil {
		r.secret(path, volume.Secret.SecretName)
	}
	if claim := volume.PersistentVolumeClaim; claim != nil {
		r.granted(path, "PersistentVolumeClaim", claim.ClaimName, r.VolumeClaims, flagVolumeClaims)
	}
	if volume.Projected != nil {
		for i, source := range volume.Projected.Sources {
			r.only(path.Child("projected", "sources").Index(i), &source, projectionFields)
			if source.Secret != nil {
				r.secret(path, source.Secret.Name)
			}
		}
	}
}

func (r *review) container(path *field.Path, c *corev1.Container) {
	r.only(path, c, containerFields)
	for i, env := range c.Env {
		if env.ValueFrom != nil && env.ValueFrom.SecretKeyRef != nil {
			r.secret(path.Child("env").Index(i), env.ValueFrom.SecretKeyRef.Name)
		}
	}
	for i, source := range c.EnvFrom {
		if source.SecretRef != nil {
			r.secret(path.Child("envFrom").Index(i), source.SecretRef.Name)
		}
	}
	for i, port := range c.Ports {
		r.privilegeIf(port.HostPort != 0, path.Child("ports").Index(i).Child("hostPort"))
	}
	if security := c.SecurityContext; security != nil {
		path := path.Child("securityContext")
		r.only(path, security, securityFields)
		r.privilegeIf(security.Capabilities != nil && len(security.Capabilities.Add) > 0, path.Child("capabilities", "add"))
		r.profiles(path, security.SeccompProfile, security.AppArmorProfile)
	}
	r.handlers(path, c)
}

// handlers keeps the kubelet, which runs them from the node, from being sent to another host.
func (r *review) handlers(path *field.Path, c *corev1.Container) {
	check := func(get *corev1.HTTPGetAction, socket *corev1.TCPSocketAction) {
		if get != nil && get.Host != "" || socket != nil && socket.Host != "" {
			r.privilege(path, "has a probe or hook that names a host")
		}
	}
	for _, probe := range []*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if probe != nil {
			check(probe.HTTPGet, probe.TCPSocket)
		}
	}
	if c.Lifecycle != nil {
		for _, hook := range []*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			if hook != nil {
				check(hook.HTTPGet, hook.TCPSocket)
			}
		}
	}
}

func (r *review) profiles(path *field.Path, seccomp *corev1.SeccompProfile, appArmor *corev1.AppArmorProfile) {
	r.privilegeIf(seccomp != nil && seccomp.Type != corev1.SeccompProfileTypeRuntimeDefault, path.Child("seccompProfile"))
	r.privilegeIf(appArmor != nil && appArmor.Type != corev1.AppArmorProfileTypeRuntimeDefault, path.Child("appArmorProfile"))
}

// only counts every other field that is set in a struct as a privilege.
func (r *review) only(path *field.Path, object any, harmless []string) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	r.refusal = cmp.Or(r.refusal, err)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		on, isSwitch := fields[name].(bool)
		r.privilegeIf(!slices.Contains(harmless, name) && (on || !isSwitch), path.Child(name))
	}
}

func (r *review) privilegeIf(asked bool, path *field.Path) {
	if asked {
		r.privilege(path, "asks for host access or a privilege")
	}
}

func (r *review) privilege(path *field.Path, what string) {
	if !slices.Contains(r.PrivilegedNamespaces, r.namespace) {
		r.refusal = cmp.Or(r.refusal, flaw.NotAllowed(path, flagPrivileged, "%s", what))
	}
}

func (r *review) secret(path *field.Path, name string) {
	r.granted(path, "Secret", name, r.Secrets, flagSecrets)
}

func (r *review) granted(path *field.Path, kind, name string, grants Grants, flag string) {
	if !grants.allow(r.namespace, name) {
		r.refusal = cmp.Or(r.refusal, flaw.NotAllowed(path, flag, "names the %s %q", kind, name))
	}
}
