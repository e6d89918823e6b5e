#pragma once

#include <string>
#include <string_view>
#include <vector>

// Telling from a line's own label which host printed it.
namespace starctl {

// "mlx5_0", "eth1" or "GPU3".
bool names_a_device(std::string_view word);

// For where a word may as well be a title or a key: a host's name then needs a digit.
bool looks_like_a_host(std::string_view word);

// "gpu01" in "logs/gpu01/dmesg.txt" or "gpu01.log"; blank where no part looks like a host.
std::string_view host_in_path(std::string_view path);

struct HostText {
  std::string host;
  std::string text;
};

struct TextsByHost {
  std::vector<HostText> hosts{};  // none where the lines have no such labels
  std::string rest{};             // the lines that name no host
};

// These stop at one host more than `most_hosts`.

// By the prefixes of pdsh, clush, `srun -l`, `parallel --tag`, `grep -H` and `kubectl logs --prefix`.
TextsByHost texts_by_prefix(std::string_view text, std::size_t most_hosts);

// The kernel's lines of a syslog or a journal, if they are from several hosts.
TextsByHost texts_by_syslog_host(std::string_view text, std::size_t most_hosts);

}  // namespace starctl
