version: 1
name: sweep
stages:
  - name: reachability
    run: login
  - name: fabric
    run: sweep
