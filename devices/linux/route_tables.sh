# shellcheck shell=sh
# Prints every routing table of one IP family (-4 or -6), a line for each run of adjacent prefixes that are routed alike:
#   TABLE forward|drop FIRST_PREFIX COUNT INTERFACE
# INTERFACE is "-" for none or several. Merging on the device keeps the answer small, however large the fabric.
# starctl0 is the idle next hop of the standby routes that `configure` makes.
route_tables() {
  { ip "$1" -oneline route show table all && echo end; } | awk '
    function flush() { if (count > 0) print table, action, first, count, interface; count = 0 }
    $1 == "end" { flush(); print "end"; next }
    $1 ~ /^(local|broadcast|multicast|anycast|throw|nat)$/ { next }
    {
      drops = $1 ~ /^(blackhole|unreachable|prohibit)$/
      prefix = drops ? $2 : $1
      own_table = "main"; own_interface = ""
      for (i = 2; i < NF; i++) {
        if ($i == "table") own_table = $(i + 1)
        if ($i == "dev" && $(i + 1) != "starctl0") own_interface = own_interface == "" ? $(i + 1) : "-"
      }
      if (own_interface == "" || drops) own_interface = "-"
      start = -1
      if (prefix ~ /^[0-9.]+(\/[0-9]+)?$/) {
        parts = split(prefix, number, "[./]")
        start = ((number[1] * 256 + number[2]) * 256 + number[3]) * 256 + number[4]
        size = 2 ^ (32 - (parts > 4 ? number[5] : 32))
      }
      kind = own_table " " drops " " own_interface " " size
      if (start < 0 || start != following || kind != last_kind) {
        flush()
        table = own_table; action = drops ? "drop" : "forward"; first = prefix; interface = own_interface
      }
      count++
      following = start < 0 ? -2 : start + size
      last_kind = kind
    }'
}
