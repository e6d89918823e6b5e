version: 1
name: acceptance
profiles: required
stages:
  - name: reachability
    run: login
  - name: hosts
    run: checks
    sample: 2s
  - name: fabric
    run: sweep
