version: 1
name: ping
stages:
  - name: reachability
    run: login
  - name: ping
    run: ping
