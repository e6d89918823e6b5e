version: 1
name: slow
stages:
  - name: reachability
    run: login
  - name: hosts
    run: checks
    skip: [gpu.processes, gpu.dcgm, gpu.peer_access, bmc.*]
    sample: 500ms
  - name: links
    run: links
    checks: [link.state, link.errors, link.flaps, pfc.storm, pfc.deadlock]
    sample: 1s
  - name: fabric
    run: sweep
  - name: collectives
    run: collectives
    engines: builtin
    collectives: all-reduce
    sizes: 1M
    duration: 300ms
