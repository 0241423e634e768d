apiVersion: apps/v1
kind: Deployment
metadata:
  name: dispatcher
spec:
  replicas: 2
  # Readiness does not wait for control's list of accounts. This leaves time for it.
  minReadySeconds: 5
  selector:
    matchLabels: {app.kubernetes.io/name: dispatcher}
  template:
    metadata:
      labels: {app.kubernetes.io/name: dispatcher}
    spec:
      terminationGracePeriodSeconds: 15
      containers:
        - name: dispatcher
          image: simpoll
          command: [simpoll-dispatcher]
          env:
            - {name: SIMPOLL_HTTP_LISTEN, value: ":7702"}
            # Keep it below the memory limit.
            - {name: GOMEMLIMIT, value: 400MiB}
          ports:
            - {name: http, containerPort: 7702}
          resources:
            requests: {cpu: 200m, memory: 128Mi}
            limits: {memory: 512Mi}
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
  name: dispatcher
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: dispatcher}
