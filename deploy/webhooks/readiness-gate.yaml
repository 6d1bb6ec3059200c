# Gives pods the readiness gate by which Bellows cuts off their traffic. Only labelled pods are sent to it,
# and they are admitted unchanged while it is down. Each clientConfig needs the caBundle of --webhook-cert.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: bellows-readiness-gate
webhooks:
  - name: readiness-gate.bellows.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 2
    clientConfig:
      service: {namespace: bellows-system, name: replica-controller, path: /readiness-gate}
    objectSelector:
      matchLabels: {kapacitystack.io/inject-pod-readiness-gate: "true"}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/status]}
    # Nearly all status updates have nothing to gain, and so never wait for the webhook.
    matchConditions:
      - name: new-or-gated-without-the-condition
        expression: >-
          request.operation == 'CREATE' ||
          has(object.spec.readinessGates) &&
          object.spec.readinessGates.exists(g, g.conditionType == 'kapacitystack.io/online') &&
          !(has(object.status.conditions) && object.status.conditions.exists(c, c.type == 'kapacitystack.io/online'))
