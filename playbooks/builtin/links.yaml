version: 1
name: links
stages:
  - name: reachability
    run: login
  - name: links
    run: links
    skip: [link.prbs]
    sample: 10s
