#pragma once

#include <string>
#include <vector>

#include "core/result.h"

namespace starctl {

// A kubeconfig gives a certificate or key as a file, as inline data, or not at all.
struct FileOrData {
  std::string file{};
  std::string base64{};
};

// One context of a kubeconfig.
struct KubeAccess {
  std::string server;
  FileOrData authority{};
  bool is_insecure = false;
  FileOrData certificate{};
  FileOrData key{};
  std::string token{};
  std::string token_file{};
  std::vector<std::string> plugin{};  // a command that prints a credential
};

struct KubeconfigFile {
  std::string path;
  std::string text;
};

// As with kubectl, the first file that defines a context, cluster or user wins. An empty `context` is the current one.
Result<KubeAccess> read_kubeconfig(const std::vector<KubeconfigFile>& files, std::string context);

}  // namespace starctl
