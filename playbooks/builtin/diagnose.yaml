version: 1
name: diagnose
stages:
  - name: reachability
    run: login
  - name: hosts
    run: checks
  - name: fabric
    run: sweep
