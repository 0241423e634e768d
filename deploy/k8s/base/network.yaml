# Nothing passes but DNS and what the policies below allow.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: simpoll}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/part-of: simpoll}
---
# Carriers, webhooks, the databases and the trace collector may be anywhere but at a link-local address.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: services
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [control, dispatcher, executor]}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {simpoll/monitoring: "true"}
      ports: [{port: http}]
  egress:
    - to:
        - namespaceSelector: {}
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}
        - ipBlock: {cidr: "::/0", except: ["fe80::/10"]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: control
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: control}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: [dispatcher, executor]}
      ports: [{port: grpc}]
    - from:
        - namespaceSelector:
            matchLabels: {simpoll/client: "true"}
      ports: [{port: grpc}, {port: http}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nsqd
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: nsqd}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: [dispatcher, executor]}
      ports: [{port: tcp}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nsqlookupd
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: nsqlookupd}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: [dispatcher, executor]}
      ports: [{port: http}]
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: nsqd}
      ports: [{port: tcp}]
