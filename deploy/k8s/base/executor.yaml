apiVersion: apps/v1
kind: Deployment
metadata:
  name: executor
spec:
  # No replicas: each apply would undo the autoscaler's choice.
  # Readiness does not wait for control's list of accounts. This leaves time for it.
  minReadySeconds: 5
  selector:
    matchLabels: {app.kubernetes.io/name: executor}
  template:
    metadata:
      labels: {app.kubernetes.io/name: executor}
    spec:
      # SIMPOLL_SHUTDOWN_GRACE, and time to hand back what is unfinished.
      terminationGracePeriodSeconds: 35
      containers:
        - name: executor
          image: simpoll
          command: [simpoll-executor]
          env:
            - {name: SIMPOLL_HTTP_LISTEN, value: ":7703"}
            # Keep it below the memory limit.
            - {name: GOMEMLIMIT, value: 850MiB}
          ports:
            - {name: http, containerPort: 7703}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: secrets, mountPath: /etc/simpoll/secrets, readOnly: true}
      volumes:
        - name: secrets
          secret:
            secretName: simpoll
            defaultMode: 0440
            items:
              - {key: REDIS_URL, path: REDIS_URL}
              - {key: SERVICE_TOKEN, path: SERVICE_TOKEN}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: executor
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: executor}
