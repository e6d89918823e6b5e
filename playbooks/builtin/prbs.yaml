version: 1
name: prbs
stages:
  - name: reachability
    run: login
  - name: links
    run: links
    checks: [link.state, link.prbs]
