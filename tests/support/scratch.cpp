#include "tests/support/scratch.h"

#include <filesystem>

#include "core/os/files.h"
#include "core/text.h"
#include "tests/support/results.h"

namespace starctl {

namespace fs = std::filesystem;

Scratch::Scratch() : path_("/tmp/starctl-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error(errno_text(errno));
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string Scratch::operator/(std::string_view name) const { return fmt::format("{}/{}", path_, name); }

std::string Scratch::write(std::string_view name, std::string_view content) const {
  std::string path = *this / name;
  fs::create_directories(fs::path(path).parent_path());
  must(write_file(path, content, IfExists::replace));
  return path;
}

std::string contents_of(const std::string& path) { return must(read_file(path, Bytes{1U << 30U})); }

}  // namespace starctl
