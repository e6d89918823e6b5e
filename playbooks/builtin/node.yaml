version: 1
name: node
keep: failed
stages:
  - name: reachability
    run: login
  - name: hosts
    run: checks
    skip: [gpu.processes, gpu.dcgm, gpu.peer_access, nic.optics, bmc.*]
    sample: 250ms
