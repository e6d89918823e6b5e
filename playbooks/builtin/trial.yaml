version: 1
name: trial
stages:
  - name: reachability
    run: login
  - name: hosts
    run: checks
    skip: [gpu.processes, gpu.dcgm, gpu.peer_access, bmc.*]
    sample: 500ms
  - name: links
    run: links
    checks: [link.state, link.errors, link.ber, pfc.storm]
    sample: 1s
  - name: fabric
    run: sweep
