#include "devices/nvidia/nvidia_smi.h"

#include <pugixml.hpp>

#include "core/formats/xml_size.h"
#include "devices/nvidia/nvidia_gpu.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

class XmlOutliner : public pugi::xml_tree_walker {
 public:
  std::vector<OutlineLine> lines;

  bool for_each(pugi::xml_node& node) override {
    const std::string_view name = node.name();
    // The supported_* elements list hundreds of clock pairs, which say nothing about the GPU's health.
    if (node.type() != pugi::node_element || name.starts_with("supported_") ||
        std::string_view(node.parent().name()).starts_with("supported_"))
      return true;
    const bool is_heading = node.first_child().type() == pugi::node_element;
    lines.push_back({static_cast<std::size_t>(depth()), name,
                     name == "gpu" ? node.attribute("id").value() : trim(node.child_value()), is_heading});
    return true;
  }
};

std::string_view address_in_heading(const OutlineLine& line) {
  if (line.key == "gpu") return line.value;
  return line.is_heading && line.key.starts_with("GPU ") ? line.key.substr(4) : "";
}

bool starts_gpu(const OutlineLine& line) { return parse_pci_address(address_in_heading(line)).has_value(); }

Reading<GpuReport> report_from(Outline all) {
  Reading<GpuReport> reading;
  GpuReport& report = reading.value;
  report.driver = all[{"driver_version", "Driver Version", "kmd_version", "KMD Version"}];
  report.attached = leading_count(all[{"attached_gpus", "Attached GPUs"}]).value_or(0);
  reading.tree.set("driver_version", report.driver)
      .set("cuda_version", all[{"cuda_version", "CUDA Version"}])
      .set("attached_gpus", fmt::to_string(report.attached));
  FactTree& listed = reading.tree.list("gpus");
  for (const Outline section : all.sections(starts_gpu)) {
    const auto address = address_in_heading(section.front());
    report.gpus.push_back(read_nvidia_gpu(parse_pci_address(address).value_or(""), section));
    FactTree& tree =
        listed.add("").set("pci_address", report.gpus.back().address).set("model", report.gpus.back().model);
    section.after({section.front().key}).add_to(tree);
    if (!report.gpus.back().processes) reading.cut_short = fmt::format("it stops inside GPU {}", address);
  }
  if (reading.cut_short.empty() && (report.gpus.size() < report.attached || report.gpus.empty()))
    reading.cut_short = fmt::format("it shows {} of {}", report.gpus.size(), counted(report.attached, "attached GPU"));
  return reading;
}

}  // namespace

std::optional<Reading<GpuReport>> read_nvidia_smi_xml(std::string_view text) {
  const auto start = text.find("<nvidia_smi_log>");
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(start);
  if (const auto within = check_xml_size(text, kMaxToolXmlItems); !within)
    return Reading<GpuReport>{.cut_short = within.error().message};
  pugi::xml_document document;
  const auto parsed = document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_fragment);
  XmlOutliner outliner;
  document.first_child().traverse(outliner);
  auto reading = report_from(Outline(outliner.lines));
  if (!parsed && !contains(text, "</nvidia_smi_log>")) reading.cut_short = "its XML breaks off";
  return reading;
}

std::optional<Reading<GpuReport>> read_nvidia_smi_query(std::string_view text) {
  if (!contains_any(text, {"NVSMI LOG", "Attached GPUs", "Product Name"})) return std::nullopt;
  const auto lines = outline_of(text);
  const Outline all(lines);
  if (!all.has({"Attached GPUs", "==============NVSMI LOG=============="}) && all.sections(starts_gpu).empty())
    return std::nullopt;
  return report_from(all);
}

std::optional<Reading<GpuResponse>> read_nvidia_smi_complaint(std::string_view text) {
  const Keys complaints = {"WARNING: infoROM is corrupted", "Unable to determine the device handle",
                           "NVIDIA-SMI has failed", "No devices were found", "Failed to initialize NVML"};
  for (const auto whole : split_lines(text)) {
    const auto line = trim(whole);
    if (!starts_with_any(line, complaints)) continue;
    Reading<GpuResponse> reading{{std::string(line.substr(0, 200))}};
    const std::string spaced = replace_all(replace_all(line, "GPU", " "), ": ", " ");
    for (const auto word : split_words(spaced))
      reading.value.address = parse_pci_address(word).value_or(reading.value.address);
    reading.tree.set("complaint", line);
    return reading;
  }
  return std::nullopt;
}

}  // namespace starctl
