version: 1
name: storage
stages:
  - name: reachability
    run: login
  - name: storage
    run: storage
    duration: 3s
