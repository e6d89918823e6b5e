version: 1
name: rdma
profiles: optional
keep: always
stages:
  - name: reachability
    run: login
    checks: [host.reachable, switch.reachable]
  - name: rdma
    run: rdma
    checks: [rdma.transfer, rdma.loopback, rdma.bandwidth, rdma.latency, rdma.trunks, rdma.incast]
    patterns: [rail]
    operations: [write]
    measures: [bandwidth]
    duration: 1000ms
    queue_pairs: 1
    both_ways: off
    memory: auto
