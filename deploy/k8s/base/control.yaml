apiVersion: apps/v1
kind: Deployment
metadata:
  name: control
spec:
  replicas: 2
  # A gRPC client looks for replicas at most every 30 s. A faster rollout could replace all that it knows.
  minReadySeconds: 40
  selector:
    matchLabels: {app.kubernetes.io/name: control}
  template:
    metadata:
      labels: {app.kubernetes.io/name: control}
    spec:
      # The pause below, then 10 s for the calls under way.
      terminationGracePeriodSeconds: 30
      containers:
        - name: control
          image: simpoll
          command: [simpoll-control]
          env:
            - {name: SIMPOLL_GRPC_LISTEN, value: ":7700"}
            - {name: SIMPOLL_HTTP_LISTEN, value: ":7701"}
            - {name: SIMPOLL_POSTGRES_URL_FILE, value: /etc/simpoll/secrets/POSTGRES_URL}
            - {name: SIMPOLL_ADMIN_TOKEN_FILE, value: /etc/simpoll/secrets/ADMIN_TOKEN}
            - {name: SIMPOLL_SECRET_KEY_FILE, value: /etc/simpoll/secrets/SECRET_KEY}
            - {name: SIMPOLL_OLD_SECRET_KEYS_FILE, value: /etc/simpoll/secrets/OLD_SECRET_KEYS}
            # Keep it below the memory limit.
            - {name: GOMEMLIMIT, value: 1700MiB}
          ports:
            - {name: grpc, containerPort: 7700}
            - {name: http, containerPort: 7701}
          # It serves on while the Services drop its address.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: secrets, mountPath: /etc/simpoll/secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: secrets
          secret: {secretName: simpoll, defaultMode: 0440}
        # Card files pass through it.
        - name: tmp
          emptyDir: {sizeLimit: 4Gi}
---
# REST and the console.
apiVersion: v1
kind: Service
metadata:
  name: control
spec:
  selector: {app.kubernetes.io/name: control}
  ports:
    - {name: http, port: 7701, targetPort: http}
---
# Headless, so that a gRPC client sees every replica and spreads its calls.
apiVersion: v1
kind: Service
metadata:
  name: control-grpc
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: control}
  ports:
    - {name: grpc, port: 7700, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: control
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: control}
