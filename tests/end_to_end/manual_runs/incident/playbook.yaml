version: 1
name: diagnose
profiles: optional
keep: always
stages:
  - name: reachability
    run: login
    checks: [host.reachable, switch.reachable]
  - name: hosts
    run: checks
    checks: [host.profile, numa.nodes, numa.memory, memory.dimms, memory.errors, numa.gpu_nic, numa.interrupts, numa.balancing, cpu.governor, cpu.machine_checks, pcie.devices, pcie.link, pcie.acs, pcie.iommu, pcie.max_read_request, pcie.max_payload, pcie.aer, pcie.replays, gpu.responds, gpu.count, gpu.model, gpu.driver, gpu.vbios, gpu.ecc_mode, gpu.ecc_errors, gpu.row_remap, gpu.reset, gpu.throttling, gpu.power_brake, gpu.power_limit, gpu.temperature, gpu.persistence, gpu.mig, gpu.xid, gpu.direct, gpu.peermem, nvlink.state, nvlink.speed, nvlink.errors, nvlink.topology, nvswitch.count, nvswitch.manager, nvswitch.manager_version, nvswitch.fabric, nvswitch.sxid, nvswitch.log, rdma.devices, rdma.state, rdma.rate, rdma.mtu, nic.firmware, nic.names, nic.link, roce.gid, roce.trust, roce.pfc, roce.ecn, roce.dcqcn, nic.errors, nic.flaps, nic.optics, net.rail_routes, net.rp_filter, net.arp, net.bond, container.rdma_namespaces, container.sriov, container.devices, container.gids, container.memlock, kernel.version, kernel.log, kernel.device_resets, kernel.hung_tasks, kernel.oom_kills, limits.memlock, limits.files, system.clock, disk.space, disk.mounts, port.state, port.speed, port.mtu]
    sample: 500ms
  - name: fabric
    run: sweep
    checks: [fabric.coverage, fabric.path, fabric.loss, fabric.delay, fabric.background, fabric.routes, fabric.congestion, fabric.order, fabric.rails, fabric.transport]
    packets: 2000
    rate: 10000
    max_loss: 0.1%
