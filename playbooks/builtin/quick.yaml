version: 1
name: quick
stages:
  - name: reachability
    run: login
  - name: hosts
    run: checks
    skip: [gpu.processes, gpu.dcgm, bmc.*]
