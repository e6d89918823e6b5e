version: 1
name: diagnose
stages:
  - name: reachability
    run: login
  - name: hosts
    run: checks
    skip: [gpu.processes, gpu.dcgm, gpu.peer_access, bmc.*]
    sample: 500ms
  - name: fabric
    run: sweep
