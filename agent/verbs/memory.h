#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "agent/gpu/cuda.h"
#include "agent/verbs/adapter.h"

namespace starctl::agent {

// Zeroed pages, which the first thread to touch them places.
class Pages {
 public:
  explicit Pages(std::size_t size);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  std::span<char> bytes() const { return bytes_; }

 private:
  std::span<char> bytes_;
};

Owned<ibv_mr> register_memory(const Adapter& adapter, std::span<char> bytes);

// Zeroed memory that the adapter and its peers may use, in the host or in the GPU nearest to the adapter.
class RdmaMemory {
 public:
  RdmaMemory(const Adapter& adapter, std::size_t size, MemoryKind kind);

  std::uint64_t address() const { return gpu_ ? gpu_->address() : reinterpret_cast<std::uintptr_t>(in_host()); }
  char* in_host() const { return pages_->bytes().data(); }
  const ibv_mr& keys() const { return *region_; }
  void write(std::size_t at, std::string_view bytes);
  std::string read(std::size_t at, std::size_t size) const;

 private:
  std::optional<Pages> pages_;
  std::optional<GpuContext> context_;
  std::optional<GpuMemory> gpu_;
  Owned<ibv_mr> region_;
};

// Keeps the calling thread, and the memory that it touches, on the NUMA node of the device in that folder of sysfs.
void bind_near(const std::string& sysfs);

}  // namespace starctl::agent
