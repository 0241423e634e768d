# Add these to a Prometheus that runs in the cluster. It scrapes pods and not
# Services, because a pod that is not ready has the most to tell.
rule_files: [rules.yaml]

scrape_configs:
  - job_name: simpoll
    scrape_interval: 15s
    # For the trial overlay, drop the scheme and tls_config.
    scheme: https
    tls_config:
      ca_file: simpoll-ca.crt
      server_name: simpoll-metrics
    kubernetes_sd_configs:
      - role: pod
        namespaces: {names: [simpoll]}
        selectors:
          - {role: pod, label: "app.kubernetes.io/name in (control,dispatcher,executor)"}
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: http, action: keep}
      - {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}
