#pragma once

#include <string>
#include <string_view>
#include <vector>

// Works out which host printed a line, from the line's own label.
namespace starctl {

// Whether the word is like "mlx5_0", "eth1" or "GPU3".
bool names_a_device(std::string_view word);

// Whether the word is like gpu01 or an IPv4 address. It needs a digit, so that titles and keys do not match.
bool looks_like_a_host(std::string_view word);

// Returns "gpu01" for "logs/gpu01/dmesg.txt" or "gpu01.log", or an empty text if no part looks like a host name.
std::string_view host_in_path(std::string_view path);

struct HostText {
  std::string host;
  std::string text;
};

struct TextsByHost {
  std::vector<HostText> hosts{};  // empty if no line has a host label
  std::string rest{};             // the lines that name no host
};

// The two functions below stop splitting once they have found more than `most_hosts` hosts.

// Splits by the prefixes of pdsh, clush, `srun -l`, `parallel --tag`, `grep -H` and `kubectl logs --prefix`.
TextsByHost texts_by_prefix(std::string_view text, std::size_t most_hosts);

// Splits the kernel's lines of a syslog or a journal, if they are from several hosts.
TextsByHost texts_by_syslog_host(std::string_view text, std::size_t most_hosts);

}  // namespace starctl
