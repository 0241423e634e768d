# Executors follow the calls a second that there is both work and quota for. A
# backlog would be the wrong sign: more executors cannot beat a carrier's limit.
# deploy/monitoring/prometheus-adapter.yaml supplies the metric.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: executor
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: executor}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: External
      external:
        metric: {name: simpoll_servable_qps}
        target: {type: AverageValue, averageValue: "500"}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - {type: Pods, value: 1, periodSeconds: 60}
