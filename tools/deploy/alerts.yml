# starctl_alert has its own hysteresis, so its rules need no `for`.
groups:
  - name: starctl
    rules:
      - alert: StarctlPortAlert
        expr: starctl_alert{level="port"} == 1
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.cluster }}: {{ $labels.kind }} at {{ $labels.target }}'}
      - alert: StarctlTransportAlert
        expr: starctl_alert{level="transport"} == 1
        labels: {severity: critical}
        annotations: {summary: '{{ $labels.cluster }}: {{ $labels.kind }} at {{ $labels.target }}'}
      - alert: StarctlServiceAlert
        expr: starctl_alert{level="service"} == 1
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.cluster }}: {{ $labels.kind }} at {{ $labels.target }}'}
      - alert: StarctlHealingHalted
        expr: starctl_healing_halted == 1
        labels: {severity: critical}
        annotations: {summary: '{{ $labels.cluster }}: automatic isolation has stopped: too many faults at once'}
      - alert: StarctlHealingFailed
        expr: increase(starctl_healings_total{outcome=~"refused|reversed|recorded|failed"}[15m]) > 0
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.cluster }}: an automatic isolation ended with the outcome {{ $labels.outcome }}'}
      - alert: StarctlCablesUnwatched
        expr: starctl_cables_probed < starctl_cables
        for: 10m
        labels: {severity: warning}
        annotations: {summary: '{{ $labels.cluster }}: some cables are not being probed'}
      - alert: StarctlWatchStalled
        expr: time() - starctl_last_round_timestamp_seconds > 120
        for: 5m
        labels: {severity: critical}
        annotations: {summary: '{{ $labels.cluster }}: no round of probes has completed recently'}
      - alert: StarctlWatchAbsent
        expr: absent(starctl_last_round_timestamp_seconds)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: 'Prometheus gets no metrics from starctl watch'}
