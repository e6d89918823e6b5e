#include "playbooks/inspect/host_labels.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "core/host_set.h"
#include "core/text.h"
#include "devices/host/system/kernel_log.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

bool is_a_name(std::string_view word) {
  return !word.empty() && word.size() <= kMaxNameLength && std::ranges::all_of(word, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_';
  });
}

struct LabelledLine {
  std::string_view host{};
  std::string_view text{};
};

LabelledLine split_prefix(std::string_view line) {
  const auto end = line.find_first_of(line.starts_with('[') ? "]" : ":\t");
  if (end == std::string_view::npos) return {};
  auto label = line.substr(0, end);
  const auto rest = line.substr(end + 1);
  const bool is_spaced = rest.empty() || rest.starts_with(' ') || rest.starts_with('\t');
  const auto after_space = rest.substr(is_spaced && !rest.empty() ? 1 : 0);
  if (line[end] == '\t') return {looks_like_a_host(label) ? label : "", rest};
  if (line[end] == ']') {
    label = label.starts_with("[pod/") ? text_between(label, "/", "/") : label.substr(1);
    return {looks_like_a_host(label) ? label : "", after_space};
  }
  // grep puts no space after a file's name.
  if (const auto host = host_in_path(label); !host.empty() && host != label) return {host, rest};
  // These prefixes are the kernel's own. They start a line if the paste has lost the timestamps.
  const bool is_kernel_prefix = equals_any(label, {"NVRM", "mce", "kernel"}) || label.starts_with("nvidia-nvswitch");
  // srun pads its labels.
  if (parse_number<unsigned>(trim(label))) label = trim(label);
  return {is_spaced && is_a_name(label) && !is_kernel_prefix ? label : "", after_space};
}

template <class Split>
TextsByHost gather_by_host(std::string_view text, std::size_t most_hosts, const Split& split_label) {
  TextsByHost texts;
  std::map<std::string_view, std::size_t> places;
  for (const auto line : split_lines(text)) {
    const LabelledLine labelled = split_label(line);
    if (labelled.host.empty() || texts.hosts.size() > most_hosts) {
      texts.rest.append(line) += '\n';
      continue;
    }
    const auto [place, is_new] = places.try_emplace(labelled.host, texts.hosts.size());
    if (is_new) texts.hosts.push_back({std::string(labelled.host), ""});
    texts.hosts[place->second].text.append(labelled.text) += '\n';
  }
  return texts;
}

std::size_t count_nonblank_lines(std::string_view text) {
  return std::ranges::count_if(split_lines(text), [](auto line) { return !trim(line).empty(); });
}

}  // namespace

bool names_a_device(std::string_view word) {
  static const RE2 device(
      R"((?:mlx\d_\w+|bnxt_re\d+|(?:ionic|irdma|hfi1|efa)_?\d+|rxe\d+|(?:nvme|ata|md|eth|ib|rail|bond|swp|rdma|Ethernet|GPU|NIC)\d+|)"
      R"((?:en|ib|roce|rdma)[ops]\d\w*))");
  return word.size() <= kMaxNameLength && RE2::FullMatch({word.data(), word.size()}, device);
}

bool looks_like_a_host(std::string_view word) {
  static const RE2 host(R"([a-zA-Z][a-zA-Z.-]*\d[a-zA-Z\d.-]*|\d+\.\d+\.\d+\.\d+)");
  return is_a_name(word) && RE2::FullMatch({word.data(), word.size()}, host) && !names_a_device(word);
}

std::string_view host_in_path(std::string_view path) {
  if (path.size() > kMaxNameLength || contains(path, " ")) return "";
  const auto steps = split(path, '/');
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    auto name = *step;
    for (const std::string_view ending : {".txt", ".log", ".out", ".xml", ".json", ".dmesg", ".ibstat", ".kern"}) {
      if (name.ends_with(ending)) name.remove_suffix(ending.size());
    }
    if (looks_like_a_host(name)) return name;
  }
  return "";
}

TextsByHost texts_by_prefix(std::string_view text, std::size_t most_hosts) {
  TextsByHost texts = gather_by_host(text, most_hosts, [](std::string_view line) {
    return split_prefix(line.starts_with("pdsh@") || line.starts_with("clush: ") ? text_after(line, ": ") : line);
  });
  // One nccl-tests job under `srun -l` is one output: the labels are ranks, and only the first prints the settings.
  if (std::ranges::count_if(texts.hosts, [](const HostText& each) { return contains(each.text, "nThread "); }) == 1 &&
      std::ranges::all_of(texts.hosts,
                          [](const HostText& each) { return parse_number<unsigned>(each.host).has_value(); }))
    return {};
  // If over a fifth of the lines have no prefix, most prefixes are keys in the output. Accept only typical host names.
  const std::size_t unlabelled = count_nonblank_lines(texts.rest);
  if (unlabelled * 5 <= count_nonblank_lines(text)) return texts;
  texts = gather_by_host(text, most_hosts, [](std::string_view line) {
    const LabelledLine labelled = split_prefix(line);
    return looks_like_a_host(labelled.host) ? labelled : LabelledLine();
  });
  return texts.hosts.size() > 1 ? texts : TextsByHost();
}

TextsByHost texts_by_syslog_host(std::string_view text, std::size_t most_hosts) {
  if (!contains(text, " kernel: ")) return {};
  TextsByHost texts = gather_by_host(text, most_hosts, [](std::string_view line) {
    const auto host = host_of_kernel_line(trim(line));
    return LabelledLine{is_a_name(host) ? host : "", line};
  });
  return texts.hosts.size() > 1 ? texts : TextsByHost();
}

}  // namespace starctl
