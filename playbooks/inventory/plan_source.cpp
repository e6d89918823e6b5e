#include "playbooks/inventory/plan_source.h"

#include <algorithm>

#include "core/formats/decode_text.h"
#include "core/text.h"
#include "devices/infiniband/ibnetdiscover.h"
#include "devices/infiniband/subnet_survey.h"
#include "devices/parsing/terminal_text.h"
#include "inventory/import/dot.h"

namespace starctl {

void PlanSources::add(const std::string& file, std::string_view bytes) {
  const bool is_old_workbook = bytes.starts_with("\xD0\xCF\x11\xE0");
  const auto text = decode_text(bytes);
  if (text && !is_old_workbook) return add_text(file, *text);
  listing_.sources.push_back(file);
  if (bytes.starts_with("PK\3\4")) return read_workbook(bytes, options_, listing_);
  listing_.refuse(
      0, is_old_workbook ? "it is an old or encrypted workbook; save it as .xlsx or CSV" : text.error().message);
}

void PlanSources::add_text(const std::string& file, std::string_view text) {
  listing_.sources.push_back(file);
  if (trim(text).empty()) return listing_.refuse(0, "the file is empty");
  if (is_ibnetdiscover(text)) {
    const auto subnet = parse_ibnetdiscover(without_escapes(text));
    if (!subnet.cut_short.empty()) listing_.note(0, "the output is incomplete: " + subnet.cut_short);
    listing_.is_partial = listing_.is_partial || !subnet.cut_short.empty();
    listing_.transport = Transport::infiniband;
    FabricView view;
    const std::size_t inner = add_subnet(subnet.value, node_names_, view);
    if (inner > 0)
      listing_.note(0,
                    counted(inner, "aggregation node is", "aggregation nodes are") + " inside a switch, and left out");
    return add_to_listing(view.survey, listing_);
  }
  if (is_dot(text)) return read_dot(text, listing_);
  if (!trim(text).starts_with('{') &&
      !matches_wildcard(replace_all(replace_all(trim(text).substr(0, 20), " ", ""), "\n", ""), "[{*"))
    return read_csv_sheet(text, options_, listing_);
  if (const auto added = netbox(file).add(text); !added) listing_.refuse(0, added.error().message);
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
