#include "formats/paste/terminal_text.h"

#include <algorithm>
#include <map>

#include "core/host_set.h"
#include "core/text.h"
#include "formats/value_text.h"

namespace starctl {
namespace {

// The length of the escape that the text starts with: ESC [ ... letter, ESC ] ... BEL, or ESC and one more.
std::size_t escape_length(std::string_view text) {
  if (text.size() < 2) return text.size();
  if (text[1] == ']') return std::min(text.find_first_of("\a\n"), text.size() - 1) + 1;
  if (text[1] == '(') return std::min<std::size_t>(3, text.size());
  return text[1] == '[' ? std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1) + 1 : 2;
}

bool is_prompt(std::string_view whole) {
  auto line = trim(whole);
  if (line.starts_with('(') && contains(line, ") ")) line = text_after(line, ") ");  // a Python environment's name
  if (line.starts_with("# Port") && contains(line, ": Lid ")) return false;          // perfquery's title
  if (line == "$" || line == "#" || line.starts_with("$ ") || line.starts_with("# ") || line.starts_with("❯"))
    return true;
  const auto end = line.find_first_of("$#%>");
  if (end == std::string_view::npos || (end + 1 < line.size() && line[end + 1] != ' ')) return false;
  const auto first = line.substr(0, std::min(end, line.find(' ')));
  return (contains(first, "@") && !contains(first, "\"") && !contains(first, "<") &&
          split_words(line.substr(0, end)).size() <= 2) ||
         (first.starts_with("bash-") && first.size() == end);
}

// nccl-tests starts all but its rows with "#", as root's prompt does.
class NcclTestsComments {
 public:
  bool has(std::string_view whole) {
    const auto line = trim(whole);
    if (!line.starts_with('#')) return false;
    const bool starts = contains(line, "nThread ") || line.starts_with("# nccl-tests version") ||
                        line.starts_with("# Collective test") || contains(line, "busbw");
    const bool is_own = starts || is_within_ || (has_run_ && line == "#");
    is_within_ = (is_within_ || (starts && !contains(line, "concluded"))) && !contains(line, "Avg bus bandwidth");
    has_run_ = is_own;
    return is_own;
  }

 private:
  bool is_within_ = false;
  bool has_run_ = false;
};

std::string_view host_prefix_of(std::string_view line) {
  const auto colon = line.find(':');
  const auto name = line.substr(0, colon);
  const auto is_name_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_'; };
  if (colon == std::string_view::npos ||
      (colon + 1 < line.size() && std::isspace(static_cast<unsigned char>(line[colon + 1])) == 0) ||
      !std::all_of(name.begin(), name.end(), is_name_letter))
    return "";
  // The kernel's own, where a paste has lost the timestamps.
  const bool of_kernel = name == "NVRM" || name == "mce" || name == "kernel" || name.starts_with("nvidia-nvswitch");
  return of_kernel ? "" : name;
}

bool is_rule(std::string_view line) {
  return line.size() >= 15 && line.find_first_not_of('-') == std::string_view::npos;
}

std::vector<HostText> texts_under_headings(const std::vector<std::string_view>& lines) {
  std::vector<HostText> texts;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool is_heading = i + 2 < lines.size() && is_rule(lines[i]) && is_rule(lines[i + 2]);
    const auto set = is_heading ? lines[i + 1].substr(0, lines[i + 1].find(" (")) : "";
    if (!set.empty() && !contains(set, " ") && expand_host_set(set)) {
      texts.push_back({std::string(set), ""});
      i += 2;
    } else if (!texts.empty()) {
      texts.back().text += concat(lines[i], '\n');
    }
  }
  return texts;
}

}  // namespace

std::string without_escapes(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    const bool starts_line = plain.empty() || plain.back() == '\n';
    const bool caret = text.starts_with("^[[");  // as `cat -v` shows an escape
    if (text.front() == '\x1B' || caret) {
      text.remove_prefix(caret ? 1 + escape_length(text.substr(1)) : escape_length(text));
    } else if (text.starts_with("[4mGPU") || text.starts_with("[0m")) {  // the paste dropped the ESC alone
      text.remove_prefix(3);
    } else if (text.starts_with('>') && starts_line) {  // an e-mail's quotation
      text.remove_prefix(text.starts_with("> ") ? 2 : 1);
    } else if (text.starts_with("```") && starts_line) {
      text.remove_prefix(std::min(text.find('\n'), text.size()));
    } else {
      plain += text.front();
      text.remove_prefix(1);
    }
  }
  return plain;
}

std::vector<std::string> outputs_between_prompts(std::string_view text) {
  std::vector<std::string> outputs(1);
  bool in_report = false;
  NcclTestsComments comments;
  for (const auto line : split_lines(text)) {
    // Two of nvidia-smi's reports may follow each other with no prompt between.
    const bool starts_report = contains(line, "==NVSMI LOG==") || contains(line, "<nvidia_smi_log>");
    const bool prompts = !comments.has(line) && is_prompt(line);
    if (prompts || (starts_report && in_report)) {
      outputs.emplace_back();
      in_report = false;
    }
    in_report = in_report || starts_report;
    if (!prompts && !line.starts_with("####")) outputs.back() += concat(line, '\n');
  }
  std::erase_if(outputs, [](const std::string& output) { return trim(output).empty(); });
  return outputs;
}

std::vector<HostText> texts_by_host(std::string_view text) {
  const auto lines = split_lines(text);
  std::vector<HostText> texts;
  std::map<std::string_view, std::size_t> places;
  std::size_t prefixed = 0;
  std::size_t bare = 0;
  for (auto line : lines) {
    if (line.starts_with("pdsh@") || line.starts_with("clush: ")) line = text_after(line, ": ");
    const auto host = host_prefix_of(line);
    if (host.empty()) {
      if (is_prompt(line)) {
        for (HostText& each : texts) each.text += "$\n";
      }
      bare += trim(line).empty() || is_prompt(line) ? 0 : 1;
      continue;
    }
    ++prefixed;
    const auto [place, is_new] = places.try_emplace(host, texts.size());
    if (is_new) texts.push_back({std::string(host), ""});
    texts[place->second].text += concat(line.substr(std::min(host.size() + 2, line.size())), '\n');
  }
  // srun labels the lines of one job with its ranks.
  if (contains(text, "nThread ") && std::all_of(texts.begin(), texts.end(), [](const HostText& each) {
        return parse_number<unsigned>(each.host).has_value();
      }))
    return {};
  return prefixed > 0 && bare * 4 <= prefixed ? texts : texts_under_headings(lines);
}

}  // namespace starctl
