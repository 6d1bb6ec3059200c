# A StatefulSet with ten pods in Oslo's office hours, and three at other times.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: desk}
spec:
  serviceName: desk
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: desk}}
  template:
    metadata: {labels: {app: desk}}
    spec:
      containers:
      - {name: app, image: nginx, resources: {requests: {cpu: 100m}}}
---
apiVersion: autoscaling.kapacitystack.io/v1alpha1
kind: IntelligentHorizontalPodAutoscaler
metadata: {name: desk}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: desk}
  minReplicas: 2
  maxReplicas: 30
  portraitProviders:
  - {type: Static, priority: 0, static: {replicas: 3}}
  - type: Cron
    priority: 5
    cron:
      crons:
      - {name: office, timeZone: Europe/Oslo, start: "0 8 * * 1-5", end: "0 18 * * 1-5", replicas: 10}
