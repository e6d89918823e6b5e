network:
  version: 2
  ethernets:
    labmgmt0:
      match: {macaddress: "52:54:00:00:00:00"}
      set-name: labmgmt0
      addresses: [198.18.0.2/17]
    id0:
      match: {macaddress: "52:54:00:00:00:03"}
      set-name: np0
      dhcp4: true
      mtu: 1500
    legs:
      match: {name: "np[12]"}
      dhcp4: true
    npm0:
      renderer: NetworkManager
      dhcp4: true
