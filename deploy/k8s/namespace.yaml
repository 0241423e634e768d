# It is in no overlay, so that deleting one keeps the Secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: simpoll
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
