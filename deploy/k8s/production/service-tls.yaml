- op: add
  path: /spec/template/spec/volumes/-
  value:
    name: tls
    secret: {secretName: worker-tls, defaultMode: 0440}
- op: add
  path: /spec/template/spec/volumes/-
  value:
    name: trusted
    configMap: {name: trusted}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: tls, mountPath: /etc/simpoll/tls, readOnly: true}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: trusted, mountPath: /etc/simpoll/trusted, readOnly: true}
- op: add
  path: /spec/template/spec/containers/0/livenessProbe/httpGet/scheme
  value: HTTPS
- op: add
  path: /spec/template/spec/containers/0/readinessProbe/httpGet/scheme
  value: HTTPS
