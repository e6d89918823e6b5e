version: 1
name: cabling
stages:
  - name: reachability
    run: login
  - name: cabling
    run: cabling
