#pragma once

#include <string>
#include <string_view>

namespace starctl {

// A temporary folder that goes with the object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string operator/(std::string_view name) const;
  std::string write(std::string_view name, std::string_view content) const;  // returns the path

 private:
  std::string path_;
};

std::string contents_of(const std::string& path);

}  // namespace starctl
