# Values for the prometheus-adapter Helm chart. They offer a recording rule of rules.yaml to the executors' autoscaler.
rules:
  external:
    - seriesQuery: namespace:simpoll_servable_qps:sum
      resources:
        overrides:
          namespace: {resource: namespace}
      name: {matches: ^.*$, as: simpoll_servable_qps}
      metricsQuery: max(<<.Series>>{<<.LabelMatchers>>})
