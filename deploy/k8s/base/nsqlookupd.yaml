# nsqd's arguments and SIMPOLL_NSQLOOKUPD name each of these replicas.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nsqlookupd
spec:
  serviceName: nsqlookupd
  replicas: 2
  podManagementPolicy: Parallel
  # Its peers find a restarted pod within 15 s.
  minReadySeconds: 20
  selector:
    matchLabels: {app.kubernetes.io/name: nsqlookupd}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nsqlookupd}
    spec:
      containers:
        - name: nsqlookupd
          image: simpoll
          command: [nsqlookupd]
          args:
            - --tcp-address=:4160
            - --http-address=:4161
            - --broadcast-address=$(POD_NAME).nsqlookupd
            - --log-level=warn
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: tcp, containerPort: 4160}
            - {name: http, containerPort: 4161}
          livenessProbe:
            httpGet: {path: /ping, port: http}
            timeoutSeconds: 3
          readinessProbe:
            httpGet: {path: /ping, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
          resources:
            requests: {cpu: 20m, memory: 32Mi}
            limits: {memory: 128Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: nsqlookupd
spec:
  clusterIP: None
  # A name that is missing for a moment would stay missing in DNS caches.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: nsqlookupd}
  ports:
    - {name: tcp, port: 4160, targetPort: tcp}
    - {name: http, port: 4161, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nsqlookupd
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: nsqlookupd}
