# What lines of a job's log mean; docs/job-logs.md has the keys. The first match is used, plus any identity matches before it.
version: 1
signatures:
  # Lines that identify hosts, ranks and addresses.
  - id: nccl.address
    role: identity
    text: ['Bootstrap : Using', 'Bootstrap: Using', 'NET/IB : Using', 'NET/IB: Using']
    pattern: '(?:Bootstrap ?: Using|OOB) (?:\[\d+\])?[^: ]+:(?P<address>[0-9a-f.:]+)[%<]'
  - id: nccl.rank
    role: identity
    text: ['cudaDev']
    pattern: ' rank (?P<rank>\d+) nranks (?P<ranks>\d+) cudaDev \d+(?: nvmlDev \d+)?(?: busId (?P<device>\w+))?.* - Init '
  - id: nccl.gid
    role: identity
    text: ['localGid ', 'local GID ']
    pattern: 'local(?:Gid| GID) (?:::ffff:)?(?P<address>[0-9a-f]*[.:][0-9a-f.:]+)'
  - id: torchrun.host
    role: identity
    text: ['host      :']
    pattern: '^\s*host +: (?P<host>\S+)'
  - id: torchrun.rank
    role: identity
    text: ['(local_rank: ']
    pattern: '^\s*rank +: (?P<rank>\d+) \(local_rank: (?P<local_rank>\d+)'
  - id: torchrun.pid
    role: identity
    text: ['exitcode  : ']
    pattern: '^\s*exitcode +: -?\d+ \(pid: (?P<pid>\d+)'
  - id: srun.task
    role: identity
    text: ['srun: error: ']
    pattern: '^srun: error: (?P<host>[\w.-]+): task (?P<task>\d+): '
  - id: ray.worker
    role: identity
    text: ['world_rank=']
    pattern: 'ip=(?P<address>[\d.]+), pid=(?P<pid>\d+)\) world_rank=(?P<rank>\d+)'
  - id: kubectl.pod
    role: identity
    text: ['<none>           <none>']
    pattern: '(?:^| )(?P<pod>[a-z0-9][\w.-]*) +\d+/\d+ .* (?:(?P<address>\d+\.\d+\.\d+\.\d+)|<none>) +(?P<host>[a-z0-9][\w.-]*) +<none> '
  - id: nccl.transport
    role: transport
    text: ['Using network ']
    pattern: 'NCCL INFO Using network (?P<detail>\S+)'

  # Harmless lines that look like errors.
  - id: python.traceback
    role: harmless
    text: ['Traceback (most recent', 'Exception ignored ']
    pattern: '^(?:Traceback|Exception ignored)'
  - id: job.handled
    role: harmless
    text: ['out of memory', 'OutOfMemory']
    pattern: '(?i)\b(?:warn(?:ing)?|info)\b.*out ?of ?memory|\b(?:retrying|skipping|falling back|reducing)\b'
  - id: nccl.retrying
    role: harmless
    text: ['retrying', 'will retry']
    pattern: 'NCCL (?:INFO|WARN)|c10d'
  - id: torch.store_at_shutdown
    role: harmless
    text: ['TCPStore.cpp', 'should dump']
    pattern: '^\[W'
  - id: shell.trace
    role: harmless
    text: ['command not found', 'Segmentation fault', 'core dumped', 'exit code', 'exit status', 'exit_code', 'Exit code']
    pattern: '^\++ '
  - id: shell.monitor_ended
    role: harmless
    text: &shell_killed ['0 Killed', '1 Killed', '2 Killed', '3 Killed', '4 Killed', '5 Killed', '6 Killed', '7 Killed', '8 Killed', '9 Killed']
    pattern: ' \d+ Killed +(?:nohup )?(?:\S*/)?(?:nvidia-smi|rocm-smi|dcgmi|tensorboard|sleep|tail|watch|top|vmstat|iostat|sar)\b'
  - id: python.signalled
    role: victim
    text: ['SignalException', 'KeyboardInterrupt', 'killed by signal: Terminated', 'killed by signal: Aborted']

  # The kernel's log.
  - id: kernel.boot
    role: boot
    source: kernel
    text: ['Linux version ']
    pattern: '(?:\] |kernel: |:\d\d )Linux version \d'
  - id: kernel.clock
    role: clock
    source: kernel
    text: [' audit(1', ' audit(2']
    pattern: 'audit\((?P<epoch>\d+)\.'
  - id: xid.memory
    source: kernel
    class: host
    part: gpu
    text: ['NVRM: Xid']
    pattern: 'Xid \((?:PCI:)?(?P<device>[^) ]+)[^)]*\): (?P<detail>48|64|94|95|140),(?: pid=(?P<pid>\d+))?'
    says: had an uncorrectable memory error (Xid {})
    remedy: &reset Drain the host and reset the GPU; replace it if the error returns.
  - id: xid.bus
    source: kernel
    class: host
    part: gpu
    text: ['NVRM: Xid', 'fallen off the bus']
    pattern: 'Xid \((?:PCI:)?(?P<device>[^) ]+)[^)]*\): 79,|NVRM: GPU (?:at )?(?P<device2>[0-9a-fA-F:.]+?):? (?:GPU )?has fallen off'
    says: fell off the bus (Xid 79)
    remedy: Drain the host and power-cycle it; reseat or replace the GPU if it happens again.
  - id: xid.nonfatal
    role: context
    source: kernel
    text: ['NVRM: Xid', ': SXid (']
    pattern: '(?i)non-?fatal|\): (?:63|92|154),'
  - id: xid.nvlink
    source: kernel
    class: host
    part: gpu
    text: ['NVRM: Xid']
    pattern: 'Xid \((?:PCI:)?(?P<device>[^) ]+)[^)]*\): (?P<detail>74|14[4-9]|150),(?: pid=(?P<pid>\d+))?'
    says: had an NVLink error (Xid {})
    remedy: *reset
  - id: xid.firmware
    source: kernel
    class: host
    part: gpu
    text: ['NVRM: Xid']
    pattern: 'Xid \((?:PCI:)?(?P<device>[^) ]+)[^)]*\): (?P<detail>61|62|119|120),(?: pid=(?P<pid>\d+))?'
    says: had a firmware fault (Xid {})
    remedy: *reset
  - id: xid.program
    role: symptom
    source: kernel
    class: application
    text: ['NVRM: Xid']
    pattern: 'Xid \((?:PCI:)?(?P<device>[^) ]+)[^)]*\): (?P<detail>13|31|43),(?: pid=(?P<pid>\d+), name=(?P<program>[^,]+))?'
    says: made an illegal access on its GPU (Xid {})
    remedy: &sanitize Run the failing step with CUDA_LAUNCH_BLOCKING=1, or under compute-sanitizer.
  - id: sxid.fatal
    source: kernel
    class: host
    text: [': SXid (']
    pattern: 'SXid \((?:PCI:)?(?P<device>[^)]+)\): (?P<detail>\d+), Fatal'
    says: had a fatal NVSwitch error (SXid {})
    remedy: Drain the host, and reset all its GPUs and NVSwitches.
  - id: amdgpu.reset
    source: kernel
    class: host
    part: gpu
    text: ['GPU reset begin', 'uncorrectable hardware error']
    pattern: 'amdgpu (?P<device>[0-9a-f:.]+):'
    says: failed and was reset
    remedy: *reset
  - id: kernel.link_down
    source: kernel
    class: network
    part: link
    text: ['Link down', 'Link is Down', 'Link DOWN']
    pattern: '(?:mlx5_core|bnxt_en|ionic|ice) [0-9a-f:.]+:? (?:(?P<device>[\w.-]+): )?.*Link (?:is )?(?:[dD]own|DOWN)'
    says: went down
    remedy: &reseat Clean and reseat both ends of the cable; if the fault returns, replace the cable or its transceivers.
  - id: kernel.nic_failed
    source: kernel
    class: network
    text: ['health compromised', 'Fatal error ']
    pattern: 'mlx5_core (?P<device>[0-9a-f:.]+):'
    says: failed
    remedy: &nic Drain the host and reset the NIC; update its firmware, or replace it.
  - id: kernel.memory
    source: kernel
    class: host
    text: ['Uncorrected hardware memory error', 'EDAC MC', 'Machine Check Exception', 'hardware memory corruption']
    pattern: 'Uncorrected hardware|EDAC MC\d+: \d+ UE |Machine Check Exception|hardware memory corruption'
    says: had an uncorrected memory or processor error
    remedy: Drain the host, and replace the part that its BMC's log names.
  - id: kernel.pcie
    source: kernel
    class: host
    text: ['severity=Uncorrect', 'AER: Uncorrect', 'AER: Multiple Uncorrect']
    pattern: '(?:received(?: from|:) (?P<device>[0-9a-f]{4}:[0-9a-f:.]+))?$'
    says: had an uncorrected PCIe error
    remedy: Drain the host, and reseat the card or its riser.
  - id: kernel.iommu_fault
    source: kernel
    class: host
    text: ['DMAR: [DMA ', 'IO_PAGE_FAULT']
    says: blocked a device's DMA in its IOMMU
    remedy: &acs Boot it with iommu=pt and turn ACS off; `starctl validate --playbook node` shows both.
  - id: kernel.mount
    source: kernel
    class: host
    text: ['not responding', 'was lost; in progress operations']
    pattern: 'nfs: server (?P<detail>\S+) not responding|Lustre.*Connection to (?P<detail2>\S+) '
    says: lost its file server {}
    remedy: &storage Check the file server and the host's network path to it.
  - id: kernel.read_only
    source: kernel
    class: host
    text: ['Remounting filesystem read-only', 'Shutting down filesystem']
    says: lost a local file system
    remedy: Drain the host, and check its disks.
  - id: kernel.oom
    source: kernel
    class: application
    text: ['ut of memory: Kill']
    pattern: 'ut of memory: Kill(?:ed)? process (?P<pid>\d+) \((?:python|pt_|ray|torch|train|deepspeed|main)'
    says: &oom used up its host's memory and was killed
    remedy: &less_memory Request more memory, or use less, for example with fewer data-loader workers.
  - id: kernel.remark
    role: context
    source: kernel
    text: ['Default domain type: Translated', 'ut of memory: Kill', ' blocked for more than ', ': Link up']

  # Causes in the job's own output: each describes the process that prints it.
  - id: cuda.ecc
    class: host
    part: gpu
    text: ['uncorrectable ECC', 'ECC_UNCORRECTABLE']
    says: had an uncorrectable memory error
    remedy: *reset
  - id: cuda.nvlink
    class: host
    part: gpu
    text: ['uncorrectable NVLink', 'peer GPU memory over nvlink']
    says: had an NVLink error
    remedy: *reset
  - id: cuda.fabric_manager
    class: host
    text: ['system not yet initialized', 'nvls.cc:']
    pattern: 'system not yet initialized|nvls\.cc:\d+ .*NCCL WARN'
    says: cannot use its NVSwitches
    remedy: Restart nvidia-fabricmanager, and check that its version matches the driver's.
  - id: cuda.driver
    class: host
    text: ['Driver/library version mismatch', 'GPU is lost', 'unsupported display driver', 'GPU requires reset']
    says: has a GPU or a driver that does not work
    remedy: Drain the host and reboot it.
  - id: cuda.out_of_memory
    class: application
    text: ['out of memory', 'OutOfMemoryError', 'CUBLAS_STATUS_ALLOC_FAILED', 'RESOURCE_EXHAUSTED']
    pattern: 'Error: (?:CUDA|HIP) out of memory|(?:CUDA|HIP) error: out of memory|Cuda failure.*out of memory|cuda\.OutOfMemoryError|ALLOC_FAILED|RESOURCE_EXHAUSTED: Out'
    says: ran out of GPU memory
    remedy: Lower the batch or sequence size, or shard the model further.
  - id: cuda.assert
    class: application
    text: ['device-side assert triggered']
    says: failed an assertion on its GPU
    remedy: Look for an index out of range, such as a token beyond the vocabulary; CUDA_LAUNCH_BLOCKING=1 shows where.
  - id: slurm.oom
    class: application
    text: ['oom_kill event', 'oom-kill event', ': Out Of Memory', 'OOMKilled', 'node running low on memory']
    pattern: '^(?:srun: error: (?P<host>[\w.-]+): task|(?P<pod>[a-z0-9][\w.-]*) +\d+/\d+ )?'
    says: *oom
    remedy: *less_memory
  - id: slurm.node_failure
    effect: fatal
    class: host
    text: ['Node failure on ']
    pattern: 'Node failure on (?P<host>[\w.-]+)'
    says: stopped answering Slurm
    remedy: Read its console and its BMC's log before it takes jobs again.
  - id: nccl.memlock
    class: host
    text: ['Call to ibv_', 'Call to mlx5dv_']
    pattern: '(?:reg_\w*mr\w*|create_cq|create_qp) failed(?:.*Cannot allocate memory|\s*$)'
    says: cannot lock memory for RDMA
    remedy: Set memlock to unlimited for its jobs, for example with LimitMEMLOCK=infinity in slurmd's unit.
  - id: nccl.gpudirect
    class: host
    text: ['Call to ibv_']
    pattern: 'reg_\w*mr\w* failed.*Bad address'
    says: cannot register GPU memory for RDMA
    remedy: Load nvidia-peermem, and check that it was built for this driver.
  - id: nccl.protection
    class: host
    text: ['Got completion']
    pattern: '(?:with error |status=(?:\w+\()?)4\b'
    says: had a local protection error in RDMA, which can happen when ACS or the IOMMU blocks GPUDirect
    remedy: *acs
  - id: nccl.link_local
    class: network
    text: ['ibv_modify_qp failed']
    pattern: '(?:on dev (?P<device>\w+).*)?local GID fe80:'
    says: uses a link-local GID, which does not route
    remedy: Unset NCCL_IB_GID_INDEX, or set it to the RoCE v2 GID of the port's IPv4 address.
  - id: nccl.port_error
    class: network
    part: link
    text: ['port error']
    pattern: 'NET/IB ?: (?:(?P<device>\w+):\d+ )?.*event.*port error'
    says: went down
    remedy: *reseat
  - id: nccl.nic_failed
    class: network
    text: ['catastrophic error']
    pattern: 'NET/IB ?: (?:(?P<device>\w+):\d+ )?.*local catastrophic error'
    says: failed
    remedy: *nic
  - id: nccl.gid_changed
    role: symptom
    class: network
    text: ['GID table change', 'unknown event type (18)']
    pattern: 'NET/IB ?: (?:(?P<device>\w+):\d+ )?'
    says: had its RoCE addresses changed under the job
    remedy: Find what changes the port's addresses, such as DHCP or a network manager.
  - id: host.shared_memory
    class: host
    text: ['creating shared memory segment', 'failed to extend /dev/shm', 'out of shared memory', 'insufficient shared memory']
    says: has too little shared memory for the job
    remedy: Enlarge /dev/shm, for example with the container's --shm-size.
  - id: host.open_files
    class: host
    text: ['Too many open files']
    says: has too low a limit on open files for the job
    remedy: Raise the nofile limit of its jobs.
  - id: host.storage
    class: host
    source: traceback
    text: ['Input/output error', 'Stale file handle', 'No space left on device', 'Read-only file system', 'ransport endpoint']
    pattern: '(?P<detail>Input/output error|Stale file handle|No space left on device|Read-only file system|[Tt]ransport endpoint[\w ]*)'
    says: 'could not use its storage: {}'
    remedy: *storage
  - id: job.collective_mismatch
    class: application
    text: ['Detected mismatch between collectives', 'collective mismatch', 'essage truncated']
    says: called a collective that does not match the other ranks'
    remedy: Make every rank call the same collectives, in the same order and with the same sizes.
  - id: job.duplicate_gpu
    class: application
    text: ['Duplicate GPU detected']
    says: uses the same GPU as another rank
    remedy: Give each rank its own device before the first collective.

  - id: shell.no_launcher
    class: application
    effect: fatal
    text: ['command not found', ': not found', 'No such file or directory', 'Permission denied']
    pattern: '(?:^|(?:line \d+|sh(?:: \d+)?|execve\(\)): )(?:exec: )?(?P<detail>(?:\S*/)?(?:torchrun|python[\d.]*|srun|mpirun|mpiexec|deepspeed|accelerate)): (?:command not found|not found|No such file or directory|Permission denied)'
    says: could not start {}
    remedy: &environment Check the path, and that the job's script loads its environment or container first.
  - id: python.no_script
    class: application
    effect: fatal
    text: ["can't open file"]
    pattern: 'python[\d.]*: can.t open file .(?P<detail>[^''"]+)'
    says: could not open {}
    remedy: *environment

  # Symptoms. A cause takes precedence over them.
  - id: cuda.illegal_access
    role: symptom
    class: application
    text: ['illegal memory access', 'misaligned address', 'illegal instruction', 'Memory access fault by GPU']
    says: made an illegal access on its GPU
    remedy: *sanitize
  - id: cuda.unexplained
    role: symptom
    class: undetermined
    text: ['unspecified launch failure', 'unknown error', 'busy or unavailable', 'No CUDA GPUs are', 'no CUDA-capable device', 'driver initialization failed', 'launch timed out', 'CUBLAS_STATUS_', 'CUDNN_STATUS_']
    pattern: '(?i)cuda|cublas|cudnn'
    says: had a CUDA error that a program or a GPU can cause
    remedy: Give the host's kernel log (`dmesg -T`) as well.
  - id: process.segfault
    role: symptom
    effect: fatal
    class: application
    text: ['(exitcode: -11)', 'exitcode  : -11 (', 'Segmentation fault', 'return code = -11', 'with signal SIGSEGV']
    pattern: &dead_process '^srun: error: (?P<host>[\w.-]+): task|\(pid: (?P<pid>\d+)\)|process rank (?P<rank>\d+) .*on node (?P<host2>\S+)|$'
    says: crashed with a segmentation fault
    remedy: Run it with PYTHONFAULTHANDLER=1, or read its core dump.
  - id: process.bus_error
    role: symptom
    effect: fatal
    class: host
    text: ['(exitcode: -7)', 'exitcode  : -7 (', 'Bus error', 'return code = -7']
    pattern: *dead_process
    says: had a process crash with a bus error, which a full /dev/shm or bad memory can cause
    remedy: Check the size of /dev/shm, and the kernel's log.
  - id: process.killed
    role: symptom
    effect: fatal
    class: undetermined
    text: ['(exitcode: -9)', 'exitcode  : -9 (', 'signal 9 (Killed)', 'return code = -9', 'by signal: Killed', 'with signal SIGKILL']
    pattern: *dead_process
    says: was killed, and the logs do not show why
    remedy: Give the host's kernel log (`dmesg -T`) as well; it shows out-of-memory kills.
  - id: shell.killed
    role: symptom
    effect: fatal
    class: undetermined
    text: *shell_killed
    pattern: ':\s+(?P<pid>\d+) Killed '
    says: was killed, and the logs do not show why
    remedy: Give the host's kernel log (`dmesg -T`) as well; it shows out-of-memory kills.
  - id: nccl_tests.wrong_values
    role: symptom
    effect: fatal
    class: undetermined
    text: ['0 FAILED', '1 FAILED', '2 FAILED', '3 FAILED', '4 FAILED', '5 FAILED', '6 FAILED', '7 FAILED', '8 FAILED', '9 FAILED']
    pattern: '# Out of bounds values *: *(?P<detail>\d+) FAILED'
    says: got wrong values from nccl-tests
    remedy: A GPU, an NVLink or the network corrupts data. `starctl probe collective` finds the host.
  - id: nccl.device_failed
    role: symptom
    effect: lasting
    class: network
    text: ['marked as failed']
    pattern: 'NET/IB ?: Device (?P<detail>\d+) marked as failed'
    says: had its NCCL network device {} marked as failed
    remedy: Repair that rail before the next job; NCCL's `NET/IB` line lists the devices by number. `starctl diagnose -i FILE` finds the cable.
  - id: nccl.invalid_request
    role: symptom
    class: network
    text: ['Got completion']
    pattern: '(?:with error |status=(?:\w+\()?)[19]\b(?:.* hca (?P<device>\w+))?'
    says: had a request refused for its length, which can happen when MTUs differ
    remedy: Compare the ports' MTUs with `starctl validate --playbook quick`.
  - id: job.remark
    role: context
    text: ['State: Down', 'Physical state: Polling', 'memlock=', 'max locked memory', 'No device found', 'NCCL_IB_GID_INDEX set', 'port active']

  # Victims: each describes a peer, or a wait.
  - id: nccl.retry_exceeded
    role: unanswered
    text: ['Got completion']
    pattern: 'Got completion (?:from peer (?P<peer>[^< ]+)\S* )?with (?:error |status=(?:\w+\()?)12\b(?:.* hca (?P<device>\w+))?'
  - id: nccl.no_path
    role: unanswered
    class: network
    text: ['ibv_modify_qp failed']
    pattern: '(?:timed out|unreachable)(?:, on dev (?P<device>\w+).*remote GID (?:::ffff:)?(?P<peer>[0-9a-f.:]+))?'
  - id: nccl.no_route
    role: unanswered
    class: network
    text: ['No route to host', 'Network is unreachable']
    pattern: '[Cc]onnect to (?P<peer>[^< ]+)<'
  - id: nccl.remote_error
    role: peer_left
    text: ['Got completion']
    pattern: 'from peer (?P<peer>[^< ]+)\S* with (?:error |status=(?:\w+\()?)1[01]\b'
  - id: socket.peer_left
    role: peer_left
    text: ['closed by remote peer', 'reset by peer', 'Broken pipe', 'Connection refused', 'closed by peer']
    pattern: '(?:remote peer|recv from|send to|[Cc]onnect to) (?P<peer>[^< ]+)<|(?:by peer|Read error) \[(?P<peer2>[^\]]+)\]'
  - id: torch.timeout
    role: timeout
    text: ['Watchdog caught collective']
    pattern: '(?:\[Rank (?P<group_rank>\d+)\] )?Watchdog caught collective operation timeout(?:: WorkNCCL\((?:SeqNum=(?P<sequence>\d+), )?OpType=(?P<operation>\w+)(?:, NumelIn=(?P<size>\d+))?.*?Timeout\(ms\)=(?P<timeout>\d+))?'
  - id: torch.position
    role: position
    text: ['ast enqueued ']
    pattern: '\[(?:PG (?:ID \d+ PG GUID )?(?P<group>\w+)[^\]]*)?Rank (?P<group_rank>\d+)\].*?(?:(?:work|id): (?P<sequence>\d+).*)?[Ll]ast enqueued (?:NCCL )?work: (?P<enqueued>-?\d+), last completed (?:NCCL )?work: (?P<completed>-?\d+)'
  - id: job.victim
    role: victim
    text: ['Got completion', 'DistBackendError', 'DistNetworkError', 'DistStoreError', 'NCCL error', 'NCCL Error', 'NCCL communicator was aborted', 'ncclRemoteError', 'wrong type ', 'watchdog got stuck', 'Rendezvous', 'RayActorError', 'ActorDiedError', 'RayTaskError', 'TrainingFailedError', 'Socket Timeout', 'client socket has', 'store based barrier', 'monitoredBarrier', 'Timed out waiting', 'Timed out after', 'wait timeout after', 'via c10d key-value store']
    pattern: '^(?:[^\[]|\[[^WI]).*(?:Error|error|WARN|stuck)|^\w*Error'
  - id: python.peer_left
    role: victim
    source: traceback
    text: ['reset by peer', 'Broken pipe', 'closed by peer', 'Connection refused', 'exited unexpectedly']

  # NCCL's RAS status.
  - id: ras.topic
    role: status
    text: ['Missing communicator data', 'considered dead', 'Communicator ranks have different', 'Asynchronous error', 'Initialization error']
    pattern: '^\s*(?P<detail>Missing communicator data|.*considered dead|Communicator ranks have different.*|\w+ error)'
  - id: ras.member
    role: status
    text: ['managed by process', ' managing GPU', 'launched up to operation', 'not launched any']
    pattern: '^\s*(?:Rank (?P<group_rank>\d+) )?(?:.*launched up to operation (?P<enqueued>\d+)|.*(?P<status>not launched any))?(?:.*[Pp]rocess (?P<pid>\d+) on node (?P<peer>\S+))?'

  # How it ended.
  - id: slurm.stopped
    role: stopped
    text: ['CANCELLED AT ']
    pattern: 'CANCELLED AT \S+ DUE TO (?P<detail>TIME LIMIT|PREEMPTION|JOB REQUEUE)'
  - id: torchrun.failed
    role: exit
    text: ['failed (exitcode: ']
    pattern: 'exitcode: (?P<status>-?\d+)\) local_rank: (?P<local_rank>\d+) \(pid: (?P<pid>\d+)'
  - id: torchrun.summary
    role: exit
    text: ['exitcode  :']
    pattern: 'exitcode +: (?P<status>-?[1-9]\d*) \(pid: (?P<pid>\d+)'
  - id: srun.failed
    role: exit
    text: ['srun: error: ']
    pattern: '^srun: error: (?P<host>[\w.-]+): tasks? [\d,-]+: (?:Exited with exit code (?P<status>\d+))?'
  - id: launcher.failed
    role: exit
    text: ['ChildFailedError', 'ProcessExitedException', 'ProcessRaisedException', 'exited with non-zero status', 'exited on signal', 'exits with return code', 'a non-zero exit code', 'CANCELLED AT ']
  - id: process.aborted
    role: exit
    text: ['core dumped', 'Aborted', 'Terminated', 'Illegal instruction', 'Floating point exception', 'terminate called ', 'Fatal Python error', 'MPI_ABORT was invoked']
    pattern: '\(core dumped\)|:\s+\d+ (?:Aborted|Illegal instruction|Floating point exception) |:\s+\d+ Terminated +\S*(?:python|torchrun|srun|mpirun|deepspeed|accelerate)|terminate called (?:after|without)|Fatal Python error: |MPI_ABORT was invoked'
  - id: nccl_tests.failed
    role: exit
    text: ['Test NCCL failure', 'Test CUDA failure', 'Test failure', 'Avg bus bandwidth']
    pattern: 'Test (?:NCCL |CUDA )?failure \S+:\d|# Avg bus bandwidth.* FAILED'
  - id: launcher.wrapper
    role: exit
    source: traceback
    text: ['CalledProcessError']
    pattern: 'python|torchrun|deepspeed|mpirun|srun'
  - id: job.failed
    role: exit
    text: &exit_status ['exit code', 'exit status', 'exited with', 'ExitCode=', 'exit_code', 'Exit code', 'Exit Code', 'return code']
    pattern: '(?i)(?:^|\b(?:job|training|srun|torchrun|mpirun|script|run|ssh)\b.*)\s*(?:exit(?:ed with)?|return)[ _]?(?:code|status)[ :=]+(?P<status>-?[1-9]\d*)'
  # A line only claims success; diagnose/job/outcome.cpp decides whether the log ends with it.
  - id: job.succeeded
    role: success
    text: *exit_status
    pattern: '(?i)(?:^|\b(?:job|training|srun|torchrun|mpirun|script|run)\b.*)\s*(?:exit(?:ed)?(?: with)?|return)[ _]?(?:code|status)?[ :=]+(?P<status>0)(?::0)?(?:[^:\d]|$)'
    unless: &no_claim
      # A command that is printed, not run.
      - '^\++ |\b(?:echo|printf|trap|grep) |\bprint\(|\.info\('
      # Success that is negated, still awaited or in doubt.
      - '(?i)(?:\b(?:not|never|no|cannot|unable|until|when|once|if|unless|whether|wait|waiting|will|would|should|expect\w*|almost|nearly|partially|previous|last)\b|n.t\b)[^.,;!]{0,40}(?:finished|complete|done|\bexit)'
      - '(?i)\b(?:after|before) (?:the )?(?:training|tuning|job)\b'
      - '(?i)(?:finished|completed?|done|successfully)\W{0,4}(?:\?|false\b|no$|none$|failed|unsuccessful|abnormal|premature|with (?:\d+ )?(?:errors?|fail|an? e)|(?:with )?(?:status|state)\W+(?:fail|error|abort|cancel|time|[1-9])|\d\d?(?:\.\d+)? ?%|(?:step|iter\w*|batch) \d)'
      - '(?i)\bdiverg|\bloss\W{1,4}nan\b'
      # Success of only one part of the job, or of a preparation step.
      - '(?i)\b(?:epoch|stage|phase|round|fold|trial|warm-?up)\b'
      - '(?i)\b(?:download\w*|upload\w*|tokeni[sz]\w*|vocab\w*|bpe|sentencepiece|pre-?flight|pre-?process\w*|prep\w*|data(?:set)?|set-?up|install\w*|build|compil\w*|captur\w*|conver\w*|copy|r?sync|staging|health\w*|check|sanity|smoke|dry|benchmark|prolog\w*|link)\b[^./,;!]{0,30}(?:\b(?:job|training|script|run)\b|\bexit)'
      - '(?i)(?:finished|completed?|successfully|training):? (?:of |for |the |a )*(?:tokeni[sz]|vocab|bpe|sentencepiece|data|set-?up|init|config|prep|download|loading)'
  - id: nccl_tests.finished
    role: benchmark
    text: ['Avg bus bandwidth']
    pattern: '^\s*# Avg bus bandwidth *: *\d'
  - id: launcher.finished
    role: success
    text: ['exits successfully', 'successfully finished', 'train_runtime', '` reached.']
    pattern: '[Pp]rocess \d+ exits successfully|worker group successfully finished|train_runtime\W{0,2} *[:=] *\d|Trainer.fit` stopped'
  # `detail` is a word that may show that the line is about some other training or job.
  - id: job.finished
    role: success
    text: ['ing finished', 'ing complete', 'ing Complete', 'ing is done', 'ing Finished', 'inished training', 'inished Training', 'inished successfully', 'ompleted successfully']
    pattern: '(?i)(?:\b(?:info|the|all|model|main|full|final|distributed|ddp|fsdp|slurm|batch|pytorch|training|successfully|fine|pre)[ -]+|\b(?P<detail>[a-z][\w-]*[a-z]) +)?(?:(?:pre-?|fine-?)?(?:training|tuning) (?:finished|completed?|is done)\b|finished training|(?:job|training)\b.{0,30}(?:finished|completed) successfully)'
    unless: *no_claim
  - id: python.exception
    class: application
    source: traceback
    pattern: '^(?P<detail>[\w.]+)'
    says: raised {}
    remedy: Fix the code, or the data that it read, where the traceback points.
  - id: job.step
    role: progress
    text: ['oss', 'tep']
    pattern: '(?i)(?:\b|_)(?:step|iter(?:ation)?|batch)\W{0,12}(?P<sequence>\d+).*(?:loss\W{1,4}\d|s/step|(?:tokens|samples)/s)|\bloss\W{1,4}\d+\.\d'
