version: 1
name: soak
stages:
  - name: reachability
    run: login
  - name: soak
    run: soak
