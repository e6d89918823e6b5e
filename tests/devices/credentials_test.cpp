#include "devices/parsing/credentials.h"

#include <random>

#include "core/text.h"
#include "devices/fleet/redact.h"
#include "devices/parsing/captured_items.h"
#include "devices/transport/crypto.h"
#include "tests/support/results.h"

// Every credential here is invented.
namespace starctl {
namespace {

std::string stripped(std::string text, TextKind kind = TextKind::data) {
  remove_credentials(text, kind);
  return text;
}

TEST(Credentials, EveryUsualNameIsKnownInEveryUsualSyntax) {
  for (const char* name : {"password", "PGPASSWORD", "db.passwd", "HF_TOKEN", "authToken", "AWS_SECRET_ACCESS_KEY",
                           "WANDB_API_KEY", "x-api-key", "apikey", "client_secret", "SECRET_KEY_BASE", "DB_PASS", "Pwd",
                           "AccountKey", "OPENAI_KEY", "passphrase", "GITHUB_PAT", "credentials", "_authToken"}) {
    for (const char* syntax :
         {"run N=V now", "export N='V'", R"(N = "V")", "  N: V", "{'N': 'V', 'a': 1}", R"({"N":"V","a":1})",
          R"("{\"N\": \"V\"}")", "run --N V now", "run --N=V", "['run', '--N', 'V']", "os.environ['N'] = 'V'",
          "<N>V</N>", "  N ........ V", "https://h/p?N=V", "N => 'V'", R"({"name": "N", "value": "V"})", "[('N', 'V')]",
          "N%3DV", "login(N=b'V')"}) {
      const std::string named = replace_all(replace_all(syntax, "V", "#"), "N", name);
      const auto filled = [&](std::string_view value) { return replace_all(named, "#", value); };
      EXPECT_EQ(stripped(filled("plum-tree")), filled(kRedacted));
      EXPECT_EQ(stripped(filled(kRedacted)), filled(kRedacted));
    }
  }
}

TEST(Credentials, AreKnownByTheirPlaceOrShape) {
  const std::string tail = "plumplumplumplum0123456789plumplum";
  for (const std::string& text : std::vector<std::string>{
           "postgresql://ann:plum@db:5432/x",
           "redis://:p@ss/plum@db",
           "https://" + tail + "@git/x",
           "{'Authorization': 'Bearer plum'}",
           "Authorization: Basic plum",
           "sent Bearer " + tail,
           "Cookie: a=1; b=plum",
           "&X-Amz-Signature=" + tail,
           "?sv=1&sig=" + tail,
           "bad hf_" + tail,
           "ghp_" + tail,
           "sk-proj-" + tail,
           "nvapi-" + tail,
           fmt::format("AKIAPLUM0123PLUM0123"),
           "eyJhbGciOiJ9.plum.plum",
           "$6$salt$" + tail,
           "https://hooks.slack.com/services/T0/B0/plum",
           "curl -u ann:plum h",
           "sshpass -p plum ssh h",
           "mysql -u ann -pplum",
           "['docker', 'login', '-u', 'ann', '-p', 'plum']",
           "ipmitool -U a -P plum sel",
           "snmpwalk -v2c -c plum leaf1",
           "aws configure set aws_secret_access_key plum",
           "mc alias set s3 http://store:9000 ann plum",
           "requests.get(url, auth=('ann', 'plum'))",
           "HTTPBasicAuth('ann', 'plum')",
           "echo plum | sudo -S mount",
           "echo 'plum' | docker login -u ann --password-stdin",
           "wandb login " + tail,
           "machine h login ann password plum",
           "the password is plum42",
           "Invalid API key: " + tail,
           "with password 'a plum'",
           "password: a ripe plum",
           "token='cut short plum",
           "pass=plum",
           "password=it's-a-plum",
           fmt::format("-----BEGIN RSA PRIVATE KEY-----\nplum\nplum\n-----END RSA PRIVATE KEY-----")})
    EXPECT_THAT(lowercase(stripped(text)), AllOf(HasSubstr(kRedacted), Not(HasSubstr("plum")))) << text;
}

TEST(Credentials, OrdinaryEvidenceStaysWhole) {
  for (const char* text :
       {"step 12 | tokens: 4096 | tokens_per_sec=9e5 | time per token: 12.5 | tokenizer=gpt2 | pad_token_id=0",
        "KeyError: 'model.layers.0'", "sudo: a password is required", "cat: /etc/passwd: Permission denied",
        "NCCL_IB_PKEY=0x8001 rkey=0x1f00 key: value", "PWD=/home/ann", "ncclIbReceiverQpsCreateToRts",
        "xai-cluster-gpu-0001 hf_verify_sp1024_8gpu", "secret-01:1018:1018 [0] NCCL INFO", "ntpd -u 105:110",
        "--password-file /run/pw.txt", "via c10d key-value store by key '0', but store->get('0') got error",
        "tcp://10.0.0.1:29500 ann@gpu01",
        "_ZN3c1010TensorImpl11release_resourcesEv in ProcessGroupNCCL::WorkNCCL::checkAndSetException",
        "GPU-5d5ba0d6-d33d-2b2c-524d-9e3d8d2b8a77 Signature: Type 0",
        "/lustre/Team/Llama3-70B/Run12/Checkpoints/step100"})
    EXPECT_EQ(stripped(text, TextKind::log), text);
}

TEST(Credentials, JsonStaysValid) {
  const std::string json = stripped(
      R"({"Password":null,"pin_password":1234,"a":"use token: ","b":"x password=p\"q","auth":{"c":"Pass","d":"kept"}})");
  const FactTree tree = must(json_of({{.name = "j", .out = json}}, "j"));
  EXPECT_EQ(tree["pin_password"].text, kRedacted) << json;
  EXPECT_EQ(tree["auth"]["d"].text, "kept");
}

TEST(Credentials, ABareKeyGoesFromALogAndAHashStaysInData) {
  std::mt19937 random(1);
  int missed = 0;
  for (int i = 0; i < 500; ++i) {
    std::string bytes(30, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    const std::string line = "denied for " + to_base64(bytes);
    missed += stripped(line, TextKind::log) == line ? 1 : 0;
  }
  EXPECT_LE(missed, 15);
  const std::string hash(40, 'a');
  EXPECT_EQ(stripped(hash, TextKind::log), kRedacted);
  EXPECT_EQ(stripped(hash), hash);
}

TEST(Credentials, NoCutOfALongLineShowsAPart) {
  const std::string line = "a b 'password': 'QQQQQQQQ' and s3://ann:QQQQQQ@store c d";
  for (std::size_t cut = 0; cut < line.size(); ++cut)
    EXPECT_THAT(cut_without_credentials(line, 0, cut) + cut_without_credentials(line, cut, 99), Not(HasSubstr("Q")));
}

TEST(Credentials, FilesAndCommandLinesAreStrippedAndPackedLogsAreNotRuined) {
  const std::string packed = "\x1F\x8B token=abc";
  Captured item{.command = "curl -u ann:plum h", .out = packed, .files = {{"mounts", "m /c ceph rw,secret=plum 0 0"}}};
  redact(item, {});
  EXPECT_EQ(item.command + item.files[0].content, "curl -u ann:[redacted] hm /c ceph rw,secret=[redacted] 0 0");
  EXPECT_EQ(item.out, packed);
}

}  // namespace
}  // namespace starctl
