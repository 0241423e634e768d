# For trying simpoll: it brings one Redis and one PostgreSQL, and has no TLS and no backups.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: simpoll

resources:
  - ../base
  - redis.yaml
  - postgres.yaml

images:
  - {name: simpoll, newTag: dev}

replicas:
  - {name: control, count: 1}
  - {name: dispatcher, count: 1}

configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - SIMPOLL_ALLOW_PLAINTEXT=true

patches:
  # Small enough for a cluster on a laptop.
  - target: {kind: Deployment}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources/requests
        value: {cpu: 50m, memory: 128Mi}
