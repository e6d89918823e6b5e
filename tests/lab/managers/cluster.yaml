# One host whose ports have every kind of owner. etc/ is its configuration before starctl changes anything.
#   nd*     systemd-networkd, by a wildcard
#   nm*     NetworkManager, by the DHCP profiles that it makes by itself
#   np*     netplan, rendered for systemd-networkd
#   npm*    netplan, rendered for NetworkManager
#   free0   nobody: both managers are told to leave it alone
version: 1
name: managers
hosts:
  - names: gpu1
    bonds:
      bond0: [nd1, nd2]
      bond1: [nm1, nm2]
      bond2: [np1, np2]
switches:
  - names: leaf1
    role: leaf
    os: none
planes:
  compute:
    transport: ethernet
    cables: cables.csv
    mtu: 9000
  storage:
    transport: ethernet
    cables: cables.csv
    mtu: 9000
