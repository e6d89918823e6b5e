version: 1
profiles:
  - reference: ""
    name: ""
    cpu:
      numa_nodes: any
      cpus: any
      memory: any
      dimms: any
      governor: [performance]
      numa_balancing: off
      max_corrected_errors: 1000
    pcie:
      gpu_link: any
      nic_link: any
      nvme_drives: any
      acs: off
      iommu: [off, passthrough]
      max_read_request: 4096
      min_payload: 256
      max_corrected_errors: 1000
      max_replays: 1000
    gpu:
      count: any
      model: any
      driver: any
      vbios: any
      ecc: on
      mig: any
      persistence: on
      direct: on
      power_limit_watts: any
      max_temperature: 85 C
      max_memory_temperature: 95 C
      max_corrected_ecc: 10000000
      max_sram_uncorrected: 4
      max_remapped_rows: 512
      max_retired_pages: 60
      allowed_processes: ["*nv-hostengine", "*nvvs", "*nvidia-cuda-mps-server", "*Xorg"]
      fatal_xids: [46, 48, 62, 64, 74, 79, 95, 110, 119, 120, 136, 140, 143, 155, 156, 158]
      harmless_xids: [8, 11, 13, 25, 31, 32, 43, 44, 45, 121, 137]
    nvlink:
      links: any
      speed: any
      switches: any
      max_errors: 0
      fatal_errors: 1000
    nic:
      count: any
      rate: any
      firmware: any
      slots: any
      gpu_distance: node
      rdma_mtu: 4096
      gid_index: any
      trust: any
      pfc_priorities: any
      ecn: on
      rail_routing: on
      max_flaps: 4
      optics_margin_db: 1
      max_optics_temperature: 75 C
      fatal_counters: {link_downed: 0/h, excessive_buffer_overrun_errors: 0/h, local_link_integrity_errors: 0/h, symbol_error: 120/h, rx_crc_errors: 120/h}
      degraded_counters: {link_error_recovery: 300/h, port_rcv_errors: 36000/h, port_xmit_discards: 360000/h, local_ack_timeout_err: 3600/h, rnr_nak_retry_err: 0/h, roce_slow_restart: 36000/h}
    containers:
      rdma_namespaces: any
      virtual_functions: any
    system:
      kernel: any
      bios: any
      mounts: any
      unlimited_memlock: on
      open_files: 65536
      min_free_disk: 5%
      max_clock_offset: 1000ms
      event_age: 24h
    load:
      min_link_share: 90%
      min_fleet_share: 95%
      min_bandwidth: any
      max_latency_us: any
      min_fairness: 90%
      min_host_bus: any
      min_network_bus: any
      folders: any
      min_storage: any
      max_jitter: 10%
  - reference: "/run/starlab/profile.yaml"
    name: lab
    cpu:
      numa_nodes: any
      cpus: any
      memory: any
      dimms: any
      governor: [performance]
      numa_balancing: off
      max_corrected_errors: 1000
    pcie:
      gpu_link: 32 GT/s x16
      nic_link: any
      nvme_drives: any
      acs: off
      iommu: [off, passthrough]
      max_read_request: 4096
      min_payload: 256
      max_corrected_errors: 1000
      max_replays: 1000
    gpu:
      count: 8
      model: ["*H100 80GB HBM3", "*H100-SXM*", "*H100 SXM*"]
      driver: any
      vbios: any
      ecc: on
      mig: off
      persistence: on
      direct: on
      power_limit_watts: any
      max_temperature: 85 C
      max_memory_temperature: 95 C
      max_corrected_ecc: 10000000
      max_sram_uncorrected: 4
      max_remapped_rows: 512
      max_retired_pages: 60
      allowed_processes: ["*nv-hostengine", "*nvvs", "*nvidia-cuda-mps-server", "*Xorg"]
      fatal_xids: [46, 48, 62, 64, 74, 79, 95, 110, 119, 120, 136, 140, 143, 155, 156, 158]
      harmless_xids: [8, 11, 13, 25, 31, 32, 43, 44, 45, 121, 137]
    nvlink:
      links: 18
      speed: 200G
      switches: 4
      max_errors: 0
      fatal_errors: 1000
    nic:
      count: any
      rate: any
      firmware: any
      slots: any
      gpu_distance: node
      rdma_mtu: 4096
      gid_index: any
      trust: any
      pfc_priorities: any
      ecn: on
      rail_routing: on
      max_flaps: 4
      optics_margin_db: 1
      max_optics_temperature: 75 C
      fatal_counters: {link_downed: 0/h, excessive_buffer_overrun_errors: 0/h, local_link_integrity_errors: 0/h, symbol_error: 120/h, rx_crc_errors: 120/h}
      degraded_counters: {link_error_recovery: 300/h, port_rcv_errors: 36000/h, port_xmit_discards: 360000/h, local_ack_timeout_err: 3600/h, rnr_nak_retry_err: 0/h, roce_slow_restart: 36000/h}
    containers:
      rdma_namespaces: any
      virtual_functions: any
    system:
      kernel: any
      bios: any
      mounts: any
      unlimited_memlock: any
      open_files: any
      min_free_disk: any
      max_clock_offset: 1000ms
      event_age: 24h
    load:
      min_link_share: 90%
      min_fleet_share: 95%
      min_bandwidth: any
      max_latency_us: any
      min_fairness: 90%
      min_host_bus: any
      min_network_bus: any
      folders: any
      min_storage: any
      max_jitter: 10%
