// The catalogue of switch operating systems. To add one, add a line here, and define `SwitchOs NAME_os()` in a new
// directory devices/NAME/. devices/switches/switch_os.h has the interface, and switch_systems.h explains the columns.
//        name, access, port names, word in LLDP
SWITCH_OS(linux, shell, "swp{cage}{split}", "")
SWITCH_OS(sonic, shell, "Ethernet{switch_lane}", "SONiC")
SWITCH_OS(cumulus, shell, "swp{cage}{split}", "Cumulus")
SWITCH_OS(eos, api, "Ethernet{cage}/{lane}", "Arista")
SWITCH_OS(infiniband, in_band, "{cage}{split}", "")
SWITCH_OS(none, never, "swp{cage}{split}", "")
