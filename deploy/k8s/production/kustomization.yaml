# TLS, autoscaling, and your own Redis and PostgreSQL. docs/deployment.md lists what to make first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: simpoll

resources:
  - ../base
  - autoscaler.yaml

configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - SIMPOLL_TLS_CERT_FILE=/etc/simpoll/tls/tls.crt
      - SIMPOLL_TLS_KEY_FILE=/etc/simpoll/tls/tls.key
      - SIMPOLL_TLS_CA_FILE=/etc/simpoll/trusted/ca.crt
      - SIMPOLL_CONTROL_TLS=true
      - SIMPOLL_NSQ_TLS=true

patches:
  - path: service-tls.yaml
    target: {kind: Deployment}
  - path: nsqd-tls.yaml
    target: {kind: StatefulSet, name: nsqd}
  # Only control holds a key for control's names.
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: control
      spec:
        template:
          spec:
            volumes:
              - name: tls
                secret: {secretName: control-tls}
