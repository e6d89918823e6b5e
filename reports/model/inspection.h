#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/finding.h"
#include "core/formats/fact_tree.h"

namespace starctl {

// A part of a paste that starctl does not recognise.
struct UnreadText {
  std::string quote;  // its first line, or the line that mentions a fault
  std::size_t lines = 0;
  bool is_alarming = false;  // it mentions a fault
  std::string host{};
};

struct InspectedFile {
  std::string path;
  std::string kind{};
  FactTree facts{FactTree::Shape::map};
  std::vector<Finding> findings{};
  std::vector<UnreadText> unread{};
};

// The result of `inspect`.
struct Inspection {
  std::vector<InspectedFile> files{};
  std::optional<Error> refusal{};  // a line for each file that was not read

  void refuse(const Error& why) {
    const std::string earlier = refusal ? refusal->message + "\n" : "";
    refusal = Error{earlier + why.message, why.remedy.empty() && refusal ? refusal->remedy : why.remedy};
  }

  // A file that has facts but no findings counts as a pass.
  Overall overall() const {
    Overall worst = refusal ? Overall::incomplete : Overall::pass;
    for (const InspectedFile& file : files) {
      const Overall own = file.findings.empty() ? Overall::pass : overall_of(file.findings);
      if (own != Overall::pass && worst != Overall::fail) worst = own;
    }
    return worst;
  }
};

}  // namespace starctl
