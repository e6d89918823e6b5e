#include "playbooks/inventory/plan_source.h"

#include <algorithm>

#include "core/text.h"
#include "devices/infiniband/subnet_dump.h"
#include "devices/infiniband/subnet_survey.h"
#include "inventory/import/containerlab.h"
#include "inventory/import/dot.h"
#include "inventory/import/other_formats.h"

namespace starctl {
namespace {

bool starts_like_json(std::string_view text) {
  return trim(text).starts_with('{') ||
         replace_all(replace_all(trim(text).substr(0, 20), " ", ""), "\n", "").starts_with("[{");
}

}  // namespace

void PlanSources::add(const std::string& file, std::string_view bytes) {
  listing_.sources.push_back(file);
  if (const auto refusal = unread_binary_format(bytes)) return listing_.refuse(0, *refusal);
  if (bytes.starts_with("PK\3\4")) return read_workbook(bytes, options_, listing_);
  const auto sheet = decode_sheet(bytes, options_);
  if (!sheet) return listing_.refuse(0, sheet.error().message);
  const std::size_t first = listing_.cables.size();
  add_text(*sheet);
  check_decoded_names(*sheet, first, listing_);
}

void PlanSources::add_text(const SheetText& sheet) {
  const std::string_view text = sheet.text;
  if (trim(text).empty()) return listing_.refuse(0, "the file is empty");
  if (const auto subnet = read_subnet_dump(text)) return add_subnet_dump(*subnet);
  if (is_dot(text)) return read_dot(text, listing_);
  if (is_containerlab(text)) return read_containerlab(text, listing_);
  std::optional<std::string> refusal;
  if (starts_like_json(text)) {
    const auto added = netbox(listing_.sources.back()).add(text);
    if (added) return;
    const bool is_from_netbox = contains(text.substr(0, 1000), "\"results\"");
    refusal = (is_from_netbox ? std::nullopt : unread_text_format(text)).value_or(added.error().message);
  } else if (!has_sheet_header(text, options_)) {
    refusal = unread_text_format(text);
  }
  refusal ? listing_.refuse(0, *refusal) : read_csv_sheet(sheet, options_, listing_);
}

void PlanSources::add_subnet_dump(const Reading<Subnet>& subnet) {
  if (!subnet.cut_short.empty()) listing_.note(0, "the output is incomplete: " + subnet.cut_short);
  listing_.is_partial = listing_.is_partial || !subnet.cut_short.empty();
  FabricView view;
  const std::size_t inner = add_subnet(subnet.value, node_names_, view);
  if (inner > 0)
    listing_.note(0, counted(inner, "aggregation node is", "aggregation nodes are") + " inside a switch, and left out");
  const std::size_t first = listing_.cables.size();
  add_to_listing(view.survey, listing_);
  for (ListedCable& cable : std::span(listing_.cables).subspan(first)) cable.transport = Transport::infiniband;
}

NetboxPages& PlanSources::netbox(const std::string& source) {
  netbox_sources_.push_back(source);
  return netbox_;
}

Listing PlanSources::finish() && {
  if (!netbox_sources_.empty()) {
    std::erase_if(listing_.sources, [&](const auto& source) {
      return listing_.cables.empty() && std::ranges::count(netbox_sources_, source) > 0;
    });
    listing_.sources.push_back(join(netbox_sources_, ", "));
    netbox_.add_to(listing_);
  }
  return std::move(listing_);
}

}  // namespace starctl
