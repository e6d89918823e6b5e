version: 1
name: acceptance
profiles: required
stages:
  - name: reachability
    run: login
  - name: hosts
    run: checks
    sample: 2s
  - name: cabling
    run: cabling
  - name: links
    run: links
    sample: 5s
  - name: fabric
    run: sweep
