# What control, the dispatcher and the executor have in common.
- op: add
  path: /spec/strategy
  value:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
- op: add
  path: /spec/template/spec/containers/0/envFrom
  value:
    - configMapRef: {name: settings}
# Liveness fails only for a stuck loop. A missing dependency fails readiness.
- op: add
  path: /spec/template/spec/containers/0/livenessProbe
  value:
    httpGet: {path: /healthz, port: http}
    periodSeconds: 10
    timeoutSeconds: 3
- op: add
  path: /spec/template/spec/containers/0/readinessProbe
  value:
    httpGet: {path: /readyz, port: http}
    periodSeconds: 3
    timeoutSeconds: 3
