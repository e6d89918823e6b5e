version: 1
name: paths
stages:
  - name: reachability
    run: login
  - name: paths
    run: ping
    table: on
    flows: 32
    count: 0
