#include "devices/ssh/revoked_keys.h"

#include "core/text.h"
#include "tests/support/program.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"

// The real ssh-keygen makes the files, and is the reference for what a KRL revokes.
namespace starctl::ssh {
namespace {

class RevokedHostKeys : public testing::Test {
 protected:
  void SetUp() override {
    for (const auto& type : types_) keygen({"-t", type, "-N", "", "-f", scratch_ / type});
  }

  static std::string keygen(const Words& arguments) {
    const Ran ran = run(Words{"ssh-keygen", "-q"} + arguments);
    EXPECT_EQ(ran.status, 0) << ran.err;
    return ran.out;
  }
  std::string public_key(const std::string& type) const { return contents_of(scratch_ / (type + ".pub")); }
  std::string refusal(const std::string& file, const std::string& type) const {
    const std::string line = public_key(type);
    const auto words = split_words(line);
    const Outcome outcome = RevokedKeys({file}).check({std::string(words[0]), std::string(words[1])});
    return outcome ? "" : outcome.error().message;
  }

  Scratch scratch_;
  Words types_ = {"ed25519", "ecdsa", "rsa"};
};

TEST_F(RevokedHostKeys, AKrlRevokesWhatSshKeygenSaysItDoes) {
  const std::string krl = scratch_ / "krl";
  for (const auto& revoked : types_) {
    for (const char* way : {"key: ", "sha1: ", "sha256: "}) {
      keygen({"-k", "-f", krl, "-s", scratch_ / "ed25519.pub",
              scratch_.write("spec", "serial: 1-9\n" + (way + public_key(revoked)))});
      for (const auto& type : types_) {
        EXPECT_EQ(run({"ssh-keygen", "-Q", "-f", krl, scratch_ / (type + ".pub")}).status != 0, type == revoked);
        EXPECT_EQ(refusal(krl, type), type == revoked ? revoked_host_key().message : "") << way << type;
      }
    }
  }
}

TEST_F(RevokedHostKeys, AListHoldsKeysOrTheirCertificates) {
  keygen({"-s", scratch_ / "ed25519", "-I", "h", "-h", scratch_ / "ecdsa.pub"});
  const std::string list = "# stolen\n\n  " + public_key("rsa") + public_key("ecdsa-cert");
  for (const auto& text : {list, replace_all(list, "\n", "\r\n")}) {
    const std::string file = scratch_.write("list", text);
    EXPECT_EQ(refusal(file, "ed25519"), "");
    for (const char* type : {"rsa", "ecdsa"}) EXPECT_EQ(refusal(file, type), revoked_host_key().message);
  }
  EXPECT_EQ(refusal(scratch_.write("empty", ""), "rsa"), "");
}

TEST_F(RevokedHostKeys, AFileThatCannotBeReadRefusesEveryKey) {
  EXPECT_THAT(refusal(scratch_ / "absent", "rsa"), HasSubstr("absent"));
  EXPECT_THAT(refusal(scratch_.write("list", "\nhost " + public_key("ecdsa")), "rsa"), HasSubstr("line 2 is not"));
  EXPECT_THAT(refusal(scratch_.write("list", public_key("ecdsa").substr(0, 100)), "rsa"), HasSubstr("line 1 is not"));
  keygen({"-k", "-f", scratch_ / "krl", scratch_ / "ed25519.pub"});
  const std::string whole = contents_of(scratch_ / "krl");
  for (std::size_t size = 1; size <= whole.size(); size += 3) {
    const std::string cut = scratch_.write("cut", whole.substr(0, size));
    EXPECT_EQ(refusal(cut, "rsa").empty(), run({"ssh-keygen", "-Q", "-f", cut, scratch_ / "rsa.pub"}).status == 0)
        << size;
  }
}

}  // namespace
}  // namespace starctl::ssh
