# The three services and NSQ. An overlay says how they are secured, and where
# Redis and PostgreSQL are. The Secret `simpoll` is yours to make: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - control.yaml
  - dispatcher.yaml
  - executor.yaml
  - nsqd.yaml
  - nsqlookupd.yaml
  - network.yaml

labels:
  - pairs: {app.kubernetes.io/part-of: simpoll}
    includeTemplates: true

# Its name has a hash of its content, so a change restarts the services.
configMapGenerator:
  - name: settings
    literals:
      - SIMPOLL_REDIS_URL_FILE=/etc/simpoll/secrets/REDIS_URL
      - SIMPOLL_SERVICE_TOKEN_FILE=/etc/simpoll/secrets/SERVICE_TOKEN
      - SIMPOLL_CONTROL=dns:///control-grpc:7700
      - SIMPOLL_NSQLOOKUPD=nsqlookupd-0.nsqlookupd:4161,nsqlookupd-1.nsqlookupd:4161
      - SIMPOLL_SHUTDOWN_GRACE=20s

patches:
  - path: confine.yaml
    target: {kind: Deployment|StatefulSet}
  - path: service.yaml
    target: {kind: Deployment}
