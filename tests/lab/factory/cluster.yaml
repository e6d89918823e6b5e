# Two racks with only SONiC switches, for `starlab up --blank`.
version: 1
name: factory
hosts:
  - {names: 'gpu[1-2]', rack: A01}
  - {names: 'gpu[3-4]', rack: A02}
switches:
  - {names: 'leaf[1-4]', role: leaf, os: sonic}
  - {names: 'spine[1-2]', role: spine, os: sonic}
planes:
  compute:
    transport: roce
    cables: ../mixed/cables.csv
    mtu: 9000
