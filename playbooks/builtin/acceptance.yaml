version: 1
name: acceptance
stages:
  - name: reachability
    run: login
  - name: hosts
    run: checks
  - name: fabric
    run: sweep
