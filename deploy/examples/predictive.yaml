# A Deployment whose pods are ordered ahead of the load that its history predicts.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  annotations:
    standin.bellows.dev/cpu: "3" # Its load in cores, in the local cluster only.
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers:
      - {name: app, image: nginx, resources: {requests: {cpu: 1}}}
---
apiVersion: autoscaling.kapacitystack.io/v1alpha1
kind: IntelligentHorizontalPodAutoscaler
metadata: {name: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  minReplicas: 2
  maxReplicas: 40
  portraitProviders:
  - type: Dynamic
    priority: 1
    dynamic:
      portraitType: Predictive
      metrics:
      # One pod can serve 80% of its request...
      - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}
      algorithm:
        type: Forecast
        config: {risk: 0.01} # ...and demand may exceed what the ready pods serve for 1% of the time.
