# A portrait that a job computes every hour, and leaves in the ConfigMap feed-result.
# It needs portrait-generator's --external-jobs and --external-job-service-accounts.
apiVersion: autoscaling.kapacitystack.io/v1alpha1
kind: HorizontalPortrait
metadata: {name: feed}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: feed}
  portraitType: Predictive
  algorithm:
    type: ExternalJob
    externalJob:
      resultSource: {type: ConfigMap}
      job:
        type: CronJob
        cronJob:
          template:
            spec:
              schedule: "5 * * * *"
              jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: algorithm, image: example.org/plan:1}]}}}}
