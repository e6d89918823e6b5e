version: 1
name: collectives
stages:
  - name: reachability
    run: login
  - name: collectives
    run: collectives
