version: 1
name: trace
stages:
  - name: reachability
    run: login
  - name: trace
    run: ping
    count: 0
