#pragma once

#include <cstddef>
#include <span>
#include <string>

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

// Keeps the calling thread, and the memory that it touches, on the NUMA node of the device in that folder of sysfs.
void bind_near(const std::string& sysfs);

}  // namespace starctl::agent
