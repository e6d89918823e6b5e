#include "devices/transport/agent_image.h"

#include <elf.h>

#include <cstring>

#include "core/escape.h"
#include "core/os/files.h"
#include "core/text.h"
#include "devices/transport/crypto.h"

namespace starctl {

namespace embedded {
std::string_view agent();
}

namespace {

constexpr Bytes kMaxImage{std::uint64_t{256} << 20U};

Result<AgentImage> describe(std::string bytes, const std::string& origin) {
  std::string machine;
  if (!bytes.starts_with("#!")) {
    Elf64_Ehdr header{};
    if (bytes.size() < sizeof header || !bytes.starts_with(ELFMAG)) return Error{origin + " is not a Linux program"};
    std::memcpy(&header, bytes.data(), sizeof header);
    machine = fmt::format("ELF machine {}", header.e_machine);
    if (header.e_machine == EM_X86_64) machine = "x86_64";
    if (header.e_machine == EM_AARCH64) machine = "aarch64";
    if (header.e_machine == EM_PPC64) machine = "ppc64le";
    if (header.e_machine == EM_RISCV) machine = "riscv64";
  }
  std::string digest = to_hex(sha256(bytes));
  return AgentImage{std::move(bytes), machine, std::move(digest)};
}

}  // namespace

Result<std::vector<AgentImage>> load_agent_images(const std::vector<std::string>& files) {
  std::vector<AgentImage> images;
  for (const auto& file : files) {
    auto bytes = read_file(file, kMaxImage);
    auto image = bytes ? describe(std::move(*bytes), file) : bytes.error();
    if (!image) return Error{"--agent: " + image.error().message};
    images.push_back(std::move(*image));
  }
  auto own = describe(std::string(embedded::agent()), "the built-in agent");
  if (!own) return own.error();
  images.push_back(std::move(*own));
  return images;
}

std::string needs_of_the_agent() {
  const auto images = load_agent_images({});
  if (!images) return images.error().message;
  const std::string_view bytes = images->back().bytes;
  // These strings appear only in the ELF table of required symbol versions.
  constexpr std::string_view kVersion = "GLIBC_2.";
  int newest = 0;
  for (auto at = bytes.find(kVersion); at != std::string_view::npos; at = bytes.find(kVersion, at + 1)) {
    int minor = 0;
    std::from_chars(bytes.data() + at + kVersion.size(), bytes.data() + bytes.size(), minor);
    newest = std::max(newest, minor);
  }
  return fmt::format("{} Linux with glibc 2.{} or later", images->back().machine, newest);
}

}  // namespace starctl
