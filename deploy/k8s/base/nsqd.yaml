# NSQ holds no state that matters, so it has no volume claim. A StatefulSet gives each pod a name.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nsqd
spec:
  serviceName: nsqd
  replicas: 2
  podManagementPolicy: Parallel
  # Its peers find a restarted pod within 15 s.
  minReadySeconds: 20
  selector:
    matchLabels: {app.kubernetes.io/name: nsqd}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nsqd}
    spec:
      containers:
        - name: nsqd
          image: simpoll
          command: [nsqd]
          args:
            - --tcp-address=:4150
            - --http-address=:4151
            - --broadcast-address=$(POD_NAME).nsqd
            - --log-level=warn
            - --data-path=/data
            - --lookupd-tcp-address=nsqlookupd-0.nsqlookupd:4160
            - --lookupd-tcp-address=nsqlookupd-1.nsqlookupd:4160
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: tcp, containerPort: 4150}
            - {name: http, containerPort: 4151}
          livenessProbe:
            httpGet: {path: /ping, port: http}
            timeoutSeconds: 3
          readinessProbe:
            httpGet: {path: /ping, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 512Mi}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          emptyDir: {sizeLimit: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: nsqd
spec:
  clusterIP: None
  # A name that is missing for a moment would stay missing in DNS caches.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: nsqd}
  ports:
    - {name: tcp, port: 4150, targetPort: tcp}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nsqd
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: nsqd}
