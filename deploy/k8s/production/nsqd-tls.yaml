- op: add
  path: /spec/template/spec/volumes/-
  value:
    name: tls
    secret: {secretName: nsqd-tls, defaultMode: 0440}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: tls, mountPath: /etc/simpoll/tls, readOnly: true}
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --tls-cert=/etc/simpoll/tls/tls.crt}
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --tls-key=/etc/simpoll/tls/tls.key}
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --tls-min-version=tls1.2}
# Its HTTP port serves only the probes. No network policy opens it.
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --tls-required=tcp-https}
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --https-address=}
